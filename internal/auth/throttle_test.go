package auth

import (
	"fmt"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestThrottleCountsOnlyFailuresAndForgivesThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle, home := NewThrottle(), netip.MustParseAddr("192.0.2.1")
		for range 100 {
			require.Zero(t, throttle.Try("root", home))
			throttle.Succeeded("root", home)
		}
		for range 5 {
			require.Zero(t, throttle.Try("root", home))
		}
		require.Equal(t, 30*time.Second, throttle.Try("root", netip.MustParseAddr("192.0.2.2")))
		time.Sleep(30 * time.Second)
		require.Zero(t, throttle.Try("root", home))
		require.Positive(t, throttle.Try("root", home))

		for n := range 20 {
			require.Zero(t, throttle.Try(fmt.Sprint(n), netip.MustParseAddr(fmt.Sprint("2001:db8::", n))))
		}
		require.Equal(t, 5*time.Second, throttle.Try("other", netip.MustParseAddr("2001:db8::ffff")))
		require.Zero(t, throttle.Try("other", home))
	})
}
