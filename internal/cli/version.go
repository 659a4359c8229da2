package cli

import "bitween/internal/version"

type versionCommand struct {
	JSON bool `help:"Print JSON."`
}

func (c *versionCommand) Run(t *terminal) error {
	build := version.Current()
	if c.JSON {
		return t.printJSON(build)
	}
	t.printFields("Version", build.Version, "Commit", build.Commit, "Go", build.Go, "Platform", build.Platform)
	return nil
}
