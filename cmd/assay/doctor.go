package main

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

type checkState string

const (
	checkOK     checkState = "ok"
	checkFailed checkState = "failed"
	// checkAbsent is for what is optional and is not there. It is not a pass.
	checkAbsent checkState = "absent"
)

type check struct {
	Name   string     `json:"name"`
	State  checkState `json:"state"`
	Detail string     `json:"detail"`
}

func outcome(name, detail string, err error) check {
	if err != nil {
		return check{name, checkFailed, err.Error()}
	}
	return check{name, checkOK, detail}
}

func (a *app) doctorCommand() *cobra.Command {
	var arms []string
	command := &cobra.Command{
		Use:   "doctor [REGISTRATION]",
		Short: "Check git, the store, keys, the sandbox and detectors",
		Long: `Doctor checks what Assay depends on, and probes each arm: those of a registration
file, those given with --arm, or else whichever of bandit, ruff and eslint are
installed. Probing a model makes one call to it. Doctor changes nothing, and exits
1 if a check fails.`,
		Example: "  assay doctor\n  assay doctor --arm my-arm.toml --key ~/.ssh/id_ed25519",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			checks := append([]check{checkGit(ctx), a.checkStore(ctx), a.checkIdentity(), a.checkKey(), checkSandbox(), checkReads()}, checkArms(ctx, args, arms)...)
			ok := !slices.ContainsFunc(checks, func(c check) bool { return c.State == checkFailed })
			document := struct {
				OK     bool    `json:"ok"`
				Checks []check `json:"checks"`
			}{ok, checks}
			err := emit(a, document, func(p page) {
				for _, c := range checks {
					lines := strings.Split(c.Detail, "\n")
					p.line("%s\t%s\t%s", c.State, c.Name, lines[0])
					for _, line := range lines[1:] {
						p.line("\t\t%s", line)
					}
				}
			})
			if err == nil && !ok {
				return exitFailed
			}
			return err
		},
	}
	command.Flags().StringArrayVar(&arms, "arm", nil, "a preset or arm `file` to probe (repeatable)")
	return command
}

func checkGit(ctx context.Context) check {
	ran, err := process.Run(ctx, process.Command{Args: []string{"git", "version"}})
	if err = cmp.Or(err, ran.Err()); err != nil {
		err = fmt.Errorf("%w; install git", err)
	}
	return outcome("git", strings.TrimSpace(string(ran.Stdout)), err)
}

func (a *app) checkIdentity() check {
	config, err := a.config()
	if err == nil && a.identity == "" {
		return check{"age key", checkAbsent, "only admissions need --identity"}
	}
	return outcome("age key", fmt.Sprintf("%d in %s", len(config.Identities), a.identity), err)
}

func (a *app) checkKey() check {
	if a.key == "" {
		return check{"SSH key", checkAbsent, "only signed steps need --key"}
	}
	key, err := a.signer()
	if err != nil {
		return outcome("SSH key", "", err)
	}
	_, err = sshkeys.Sign(key, manifest.SignatureNamespace, []byte("doctor"))
	return outcome("SSH key", ssh.FingerprintSHA256(key.PublicKey())+" signs", err)
}

func checkSandbox() check {
	if err := replay.CanSandbox(); err != nil {
		return check{"sandbox", checkAbsent, "arms run without one, and can read all that you can: " + err.Error()}
	}
	return check{"sandbox", checkOK, "bubblewrap"}
}

func checkReads() check {
	if err := replay.CanWatch(); err != nil {
		return check{"reads", checkAbsent, "only an arm that lists the files it read can be measured: " + err.Error()}
	}
	return check{"reads", checkOK, "the files that an arm reads can be watched"}
}

// harmless are the presets that are probed unasked. Another may use the network, or cost money.
var harmless = []string{"bandit", "ruff", "eslint"}

func checkArms(ctx context.Context, registrations, names []string) []check {
	var checks []check
	optional := len(registrations)+len(names) == 0
	if optional {
		names = harmless
	}
	for _, path := range registrations {
		plan, err := assay.LoadPlan(path)
		checks = append(checks, outcome("registration", path, err))
		for _, arm := range plan.Arms {
			checks = append(checks, probe(ctx, arm))
		}
	}
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil && optional {
			checks = append(checks, check{name, checkAbsent, "not on PATH"})
		} else if arm, err := assay.LoadArm(name); err != nil {
			checks = append(checks, outcome(name, "", err))
		} else {
			checks = append(checks, probe(ctx, arm))
		}
	}
	return checks
}

// probe uses a store of its own, so that the user's is left as it was.
func probe(ctx context.Context, arm assay.Arm) check {
	identity, err := arm.Identify(ctx)
	if err != nil {
		return outcome(arm.Name(), "", err)
	}
	scratch, err := store.Open(ctx, store.Memory(), store.Options{})
	if err != nil {
		return outcome(arm.Name(), "", err)
	}
	engine, err := assay.Open(ctx, assay.Config{Store: scratch})
	if err == nil {
		err = engine.Probe(ctx, arm)
	}
	return outcome(arm.Name(), identity.Version+" passed its probe", err)
}
