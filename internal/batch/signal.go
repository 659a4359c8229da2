package batch

// Signal wakes whoever waits on c, which has room for one. Signals that come before it wakes count as one.
func Signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
