package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// An exhibit is a record put up for approval. One of its three records is set.
type exhibit struct {
	Digest     digest.Digest           `json:"digest"`
	Manifest   *manifest.BlindManifest `json:"manifest,omitempty"`
	Exceptions *census.Exceptions      `json:"exceptions,omitempty"`
	Release    *manifest.Release       `json:"release,omitempty"`
	// Signed is "approved" or "rejected" if this command signed.
	Signed string `json:"signed,omitempty"`

	describe func(page)
}

// An exhibitor returns an exhibit with no digest if the population has nothing of the kind.
type exhibitor func(context.Context, *session, assay.PopulationStatus) (exhibit, error)

func (a *app) approvalCommand(topic manifest.Topic, what string, load exhibitor) *cobra.Command {
	var approve, reject, note string
	command := &cobra.Command{
		Use:     fmt.Sprintf("%s NAME", topic),
		Short:   "Show " + what + ", and approve or reject by digest",
		Example: fmt.Sprintf("  assay review %s first\n  assay review %[1]s first --approve 5f1c0a93be27 --key ~/.ssh/id_ed25519", topic),
		Args:    reviewArgs(1, 1),
	}
	flags := command.Flags()
	flags.StringVar(&approve, "approve", "", "sign your approval of this `digest`, or its first 12 or more digits")
	flags.StringVar(&reject, "reject", "", "sign your rejection of this `digest`")
	flags.StringVar(&note, "note", "", "public `text` to sign with it")
	command.MarkFlagsMutuallyExclusive("approve", "reject")
	command.RunE = a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
		name := args[0]
		shown, err := s.exhibit(ctx, name, topic, load)
		if err != nil {
			return err
		}
		if !flags.Changed("approve") && !flags.Changed("reject") {
			standing, err := s.standing(ctx, name, shown.Digest)
			if err != nil {
				return err
			}
			return emit(a, shown, func(p page) {
				shown.describe(p)
				p.line("%s To sign: %s, or --reject", standing, p.place.complete(fmt.Sprintf("assay review %s %s --approve %s --key KEY", topic, name, shown.Digest)))
			})
		}
		if err := matchDigest(shown.Digest, approve+reject); err != nil {
			return fmt.Errorf("%w; look at it with assay review %s %s", err, topic, name)
		}
		key, err := a.signer()
		if err != nil {
			return err
		}
		if err := s.engine.Approve(ctx, name, key, assay.Approval{Topic: topic, Subject: shown.Digest, Reject: reject != "", Note: note}); err != nil {
			return err
		}
		if shown.Signed = "approved"; reject != "" {
			shown.Signed = "rejected"
		}
		return emitWithNext(ctx, a, s, name, shown, func(p page) { p.line("You %s the %s %s.", shown.Signed, topic, shown.Digest) })
	})
	return command
}

// standing says what reviewers have signed about a record of a population.
func (s *session) standing(ctx context.Context, name string, subject digest.Digest) (string, error) {
	state, err := ledger.New(s.store).Read(ctx)
	if err != nil {
		return "", err
	}
	switch c := state.Collections[name]; {
	case c.Rejection(subject) != nil:
		return c.Rejection(subject).Reviewer.Principal + " has rejected it.", nil
	case c.Approved(subject):
		return "It is approved.", nil
	}
	return "Nothing is signed yet.", nil
}

func (s *session) knownPopulation(ctx context.Context, name string) (assay.PopulationStatus, error) {
	status, err := s.population(ctx, name)
	if err == nil && status.Name == "" {
		err = fmt.Errorf("this store has no population %q; assay status lists them", name)
	}
	return status, err
}

func (s *session) exhibit(ctx context.Context, name string, topic manifest.Topic, load exhibitor) (exhibit, error) {
	status, err := s.knownPopulation(ctx, name)
	if err != nil {
		return exhibit{}, err
	}
	shown, err := load(ctx, s, status)
	if err == nil && shown.Digest == "" {
		err = fmt.Errorf("%s has no %s to review; assay status shows the next step", name, topic)
	}
	return shown, err
}

func matchDigest(current digest.Digest, typed string) error {
	const shortest = 12
	prefix := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(typed)), current.Algorithm().String()+":")
	if len(prefix) < shortest {
		return fmt.Errorf("give the digest that you reviewed, or its first %d or more digits", shortest)
	}
	if !strings.HasPrefix(current.Encoded(), prefix) {
		return fmt.Errorf("%q is not the digest of what now awaits review", typed)
	}
	return nil
}

func showManifest(_ context.Context, _ *session, status assay.PopulationStatus) (exhibit, error) {
	frozen := status.Frozen
	if frozen == nil {
		return exhibit{}, nil
	}
	return exhibit{Digest: frozen.Digest, Manifest: &frozen.Manifest, describe: func(p page) {
		p.line("%s: %s, %s", status.Name, status.Grade, status.Stage)
		p.frozen(*frozen)
	}}, nil
}

func showExceptions(ctx context.Context, s *session, status assay.PopulationStatus) (exhibit, error) {
	if status.Exceptions == "" {
		return exhibit{}, nil
	}
	exceptions, err := store.Get(ctx, s.store, store.Ref[census.Exceptions]{Digest: status.Exceptions})
	return exhibit{Digest: status.Exceptions, Exceptions: &exceptions, describe: func(p page) {
		p.line("Exceptions %s", status.Exceptions)
		p.line("These files of the detector may name a held-out repository:")
		for _, file := range exceptions.Files {
			p.line("  %s\t%s", file.Path, file.Digest)
		}
	}}, err
}

func showRelease(ctx context.Context, s *session, status assay.PopulationStatus) (exhibit, error) {
	if status.Release == "" {
		return exhibit{}, nil
	}
	release, err := store.Get(ctx, s.store, store.Ref[manifest.Release]{Digest: status.Release})
	return exhibit{Digest: status.Release, Release: &release, describe: func(p page) {
		for _, c := range release.Cases {
			p.line("  %s\t%s\t%s\t%d observations", c.ID, c.Role, c.Scopes, len(c.Evidence))
		}
		p.line("Release         %s, of %d cases", status.Release, len(release.Cases))
		p.line("Blind manifest  %s", release.Manifest)
		p.line("Registration    %s", release.Registration)
		p.line("Result          %s", release.Result)
	}}, err
}
