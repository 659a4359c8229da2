package format

// Clone copies every list and object of a decoded value.
func Clone(value any) any {
	switch v := value.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = Clone(item)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for name, item := range v {
			object[name] = Clone(item)
		}
		return object
	}
	return value
}
