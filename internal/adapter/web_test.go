package adapter

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// The guard is a pure function of an address: nothing here is dialled.
func TestGuardRefusesLinkLocalAndMetadataOnly(t *testing.T) {
	for _, refused := range []string{"169.254.169.254", "169.254.170.2", "[::ffff:169.254.169.254]", "[64:ff9b::a9fe:a9fe]", "[fe80::1%eth0]", "[fd00:ec2::254]", "100.100.100.200", "168.63.129.16"} {
		require.ErrorIs(t, GuardDial("tcp", refused+":80", nil), ErrForbiddenAddress, refused)
	}
	for _, allowed := range []string{"127.0.0.1", "[::1]", "10.1.2.3", "192.168.0.1", "[fd12::1]", "203.0.113.7"} {
		require.NoError(t, GuardDial("tcp", allowed+":80", nil), allowed)
	}
	require.NoError(t, GuardDial("unix", "/run/postgresql/.s.PGSQL.5432", nil))
}
