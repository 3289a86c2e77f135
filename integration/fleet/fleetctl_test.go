package fleet_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

func TestFleetctl(t *testing.T) {
	t.Parallel()
	server, client := startWarm(t)
	program := filepath.Join(t.TempDir(), "fleetctl")
	output, err := exec.Command(rig.Need(t, "go"), "build", "-C", "../../cb/cbredis", "-o", program, "./cmd/fleetctl").CombinedOutput()
	require.NoError(t, err, "%s", output)
	fleetctl := func(args ...string) (string, error) {
		output, err := exec.Command(program, append(args, "--redis", "redis://"+server.Addr(), "--fleet", "shop")...).CombinedOutput()
		return string(output), err
	}
	all := join(t, client, 2)

	assert.Regexp(t, `^"payments" is forced-open for another (30m0|29m5\d)s\n$`, cb.Must(fleetctl("set", "payments", "forced-open", "30m")))
	for want, args := range map[string][]string{
		"sideways":     {"set", "payments", "sideways", "1m"},
		"at most 168h": {"set", "payments", "disabled", "169h"},
	} {
		output, err := fleetctl(args...)
		assert.Error(t, err)
		assert.Contains(t, output, want)
	}
	assert.Contains(t, cb.Must(fleetctl("list")), "forced-open")
	all.sync(t, 1)
	assert.Equal(t, 2, all.in(cb.ForcedOpen))

	assert.Equal(t, "no override is in force\n", cb.Must(fleetctl("release", "payments")))
	all.sync(t, 1)
	assert.Equal(t, 2, all.in(cb.Auto))
}
