package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"bitween/internal/spec"
)

// Kind is a kind of resource.
type Kind struct {
	// Section is its list in a file, and its name in the store.
	Section string
	// Path is its collection in the API.
	Path string
	// Noun is its name in a sentence.
	Noun string
	// Pauses says that it has the field paused.
	Pauses bool
	New    func() Resource
}

var (
	InformationTypes = &Kind{"informationTypes", "information-types", "information type", false, func() Resource { return new(InformationType) }}
	DataSources      = &Kind{"dataSources", "data-sources", "data source", true, func() Resource { return new(DataSource) }}
	BusGateways      = &Kind{"busGateways", "bus-gateways", "bus gateway", true, func() Resource { return new(BusGateway) }}
	Subscriptions    = &Kind{"subscriptions", "subscriptions", "subscription", true, func() Resource { return new(Subscription) }}
	APIGateways      = &Kind{"apiGateways", "api-gateways", "API gateway", true, func() Resource { return new(APIGateway) }}
	Partners         = &Kind{"partners", "partners", "partner", false, func() Resource { return new(Partner) }}
	RetryPolicies    = &Kind{"retryPolicies", "retry-policies", "retry policy", false, func() Resource { return new(RetryPolicy) }}

	// Kinds is in the order of an exported file.
	Kinds = []*Kind{InformationTypes, DataSources, Partners, RetryPolicies, BusGateways, APIGateways, Subscriptions}
)

func kindOfSection(section string) *Kind {
	if i := slices.IndexFunc(Kinds, func(k *Kind) bool { return k.Section == section }); i >= 0 {
		return Kinds[i]
	}
	return nil
}

// Ref names a resource.
type Ref struct {
	Kind *Kind
	Name string
}

// Path is where the resource's problems are reported: dataSources[shop].
func (r Ref) Path() string { return fmt.Sprintf("%s[%s]", r.Kind.Section, r.Name) }

func (r Ref) String() string { return fmt.Sprintf("%s %q", r.Kind.Noun, r.Name) }

// Config is a set of resources.
type Config map[Ref]Resource

// Refs lists the resources by kind, then name.
func (c Config) Refs() []Ref {
	return slices.SortedFunc(maps.Keys(c), func(a, b Ref) int {
		return cmp.Or(slices.Index(Kinds, a.Kind)-slices.Index(Kinds, b.Kind), cmp.Compare(a.Name, b.Name))
	})
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

const nameRule = "a name starts with a letter or digit and has up to 100 letters, digits, '.', '_' and '-'"

// Parse reads a whole configuration, a tree with a list for each kind. It
// returns all that it could read, so that Compile can add its own problems.
func Parse(tree map[string]any) (Config, spec.Problems) {
	config := Config{}
	var problems spec.Problems
	for _, section := range slices.Sorted(maps.Keys(tree)) {
		kind := kindOfSection(section)
		items, isList := tree[section].([]any)
		switch {
		case kind == nil:
			problems.Add(section, "unknown field; %s", spec.Suggest(section, sections()))
		case !isList && tree[section] != nil:
			problems.Add(section, "must be a list; start each %s with \"- name: ...\"", kind.Noun)
		default:
			for i, item := range items {
				config.parseItem(kind, i, item, &problems)
			}
		}
	}
	return config, problems
}

func (c Config) parseItem(kind *Kind, index int, item any, problems *spec.Problems) {
	resource, path := kind.New(), itemPath(kind.Section, index, item)
	problems.Nest(path, spec.Decode(item, resource))
	switch ref := resource.Ref(); {
	case ref.Name == "":
	case !validName.MatchString(ref.Name):
		problems.Add(spec.Join(path, "name"), nameRule)
	case c[ref] != nil:
		problems.Add(spec.Join(path, "name"), "there is already another %s of this name", kind.Noun)
	default:
		c[ref] = resource
	}
}

// itemPath calls a resource by its name, or by its place if it has none.
func itemPath(section string, index int, item any) string {
	if fields, ok := item.(map[string]any); ok && fields["name"] != nil {
		return fmt.Sprintf("%s[%v]", section, fields["name"])
	}
	return fmt.Sprintf("%s[#%d]", section, index+1)
}

func sections() []string {
	names := make([]string, len(Kinds))
	for i, kind := range Kinds {
		names[i] = kind.Section
	}
	return append(names, TestsSection)
}
