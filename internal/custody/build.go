package custody

import (
	"runtime/debug"

	"golang.org/x/mod/module"
)

const modulePath = "github.com/assaybench/assay"

// Version returns the version of Assay that is linked into this program.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, linked := range append(info.Deps, &info.Main) {
			if linked.Path == modulePath && linked.Version != "" {
				return linked.Version
			}
		}
	}
	return "(devel)"
}

// Commit returns the commit of Assay that this program was built from, or nothing if the build does not say.
func Commit() string {
	settings := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == modulePath {
		for _, setting := range info.Settings {
			settings[setting.Key] = setting.Value
		}
	}
	switch commit := settings["vcs.revision"]; {
	case commit == "":
		commit, _ = module.PseudoVersionRev(Version()) // a tagged version names none
		return commit
	case settings["vcs.modified"] == "true":
		return commit + "+dirty"
	default:
		return commit
	}
}
