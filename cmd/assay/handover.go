package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/scoring"
)

// handedOver is the answer of a command that writes a file for another party.
type handedOver struct {
	Population string `json:"population"`
	File       string `json:"file"`
	Statements int    `json:"statements,omitempty"`
}

func (a *app) inviteCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "invite NAME FILE",
		Short: "Write the invitation that a detector's owner answers with a signed registration",
		Long: `An invitation names the admission and its owners. After the freeze it also has the
counts for each scope, so that the owner can see which gates are within reach.
Send counts once: two sets of them show what a new freeze changed.`,
		Example: "  assay custody invite first first.invitation",
		Args:    cobra.ExactArgs(2),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			invitation, err := s.engine.Invite(ctx, args[0])
			if err != nil {
				return err
			}
			var text strings.Builder
			if err := writeJSON(&text, invitation); err != nil {
				return err
			}
			if err := createFile(args[1], text.String(), 0o644); err != nil {
				return err
			}
			return emit(a, handedOver{Population: args[0], File: args[1]}, func(p page) {
				p.line("Wrote %s. The owner answers it with: assay population register FILE --invitation %s --out FILE --key KEY", args[1], shellWord(args[1]))
				p.next("assay custody receive FILE, with the answer")
			})
		}),
	}
}

// answerInvitation signs a registration into the file out, or only shows its outlook if out is empty.
func (a *app) answerInvitation(ctx context.Context, planPath, path, out string, quality scoring.Quality) error {
	const maxBytes = 2 << 20
	text, err := textfile.Read(path, maxBytes)
	if err != nil {
		return err
	}
	var invitation assay.Invitation
	if err := json.Unmarshal(text, &invitation); err != nil || invitation.Policy == "" {
		return fmt.Errorf("%s is not a whole invitation; ask the custodian for the file that assay custody invite writes", path)
	}
	plan, err := assay.LoadPlan(planPath)
	if err != nil {
		return err
	}
	var outlook assay.Outlook
	if out == "" {
		outlook, err = invitation.Outlook(ctx, plan)
	} else {
		outlook, err = a.signTerms(ctx, invitation, plan, out)
	}
	if err != nil {
		return err
	}
	document := struct {
		registration
		File string `json:"file,omitempty"`
	}{forecast(outlook, quality, false), out}
	err = emit(a, document, func(p page) {
		if invitation.Counts == nil {
			p.line("The invitation has no counts, so it cannot show whether the gates are within reach. One written after the freeze does.")
		} else {
			document.describeOutlook(p)
		}
		if out == "" {
			p.line("Nothing was signed.")
			return
		}
		p.line("Signed the terms %s.", outlook.Registration)
		p.line("Next: give the custodian %s, with %s, the detector and its source tree", out, planPath)
	})
	if err == nil && invitation.Counts != nil && !document.withinReach() {
		return exitInsufficient
	}
	return err
}

func (a *app) signTerms(ctx context.Context, invitation assay.Invitation, plan assay.Plan, out string) (assay.Outlook, error) {
	key, err := a.signer()
	if err != nil {
		return assay.Outlook{}, err
	}
	var signed bytes.Buffer
	outlook, err := invitation.Sign(ctx, &signed, plan, key)
	if err != nil {
		return outlook, err
	}
	return outlook, createFile(out, signed.String(), 0o644)
}

func (a *app) packetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "packet NAME FILE",
		Short: "Write the sealed file on which a reviewer works, away from the store",
		Long: `A packet holds the ledger and one population as they now stand, sealed to the
policy's keyholders. A reviewer passes it as --store to any review command.
Send one for the fixes, one for the blind manifest and one for the release.`,
		Example: "  assay custody packet first fixes.packet",
		Args:    cobra.ExactArgs(2),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			var packet strings.Builder
			if err := s.engine.Packet(ctx, &packet, args[0]); err != nil {
				return err
			}
			if err := createFile(args[1], packet.String(), 0o600); err != nil {
				return err
			}
			return emit(a, handedOver{Population: args[0], File: args[1]}, func(p page) {
				p.line("Wrote %s. The reviewer starts with: assay status --store %s --identity AGE_KEY", args[1], shellWord(args[1]))
				p.next("assay custody receive FILE --identity AGE_KEY, with the answer")
			})
		}),
	}
}

func (a *app) sendCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "send NAME FILE",
		Short: "Write all that you have signed in a packet or a copy, for the custodian",
		Long: `Send writes your disclosure, reviews, approvals and judgments to one file. Reviews of
held-out cases stay sealed. You can go on reviewing, and send again.`,
		Example: "  assay review send first fixes.reviews --store fixes.packet --key ~/.ssh/id_ed25519",
		Args:    reviewArgs(2, 2),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			key, err := a.signer()
			if err != nil {
				return err
			}
			if err := a.warnOfWorkLeftBehind(ctx, s, args[0], key.PublicKey()); err != nil {
				a.warn(fmt.Errorf("earlier packets of this name could not be searched for unsent work: %w", err))
			}
			var reviews strings.Builder
			n, err := s.engine.Send(ctx, &reviews, args[0], key.PublicKey())
			if err != nil {
				return err
			}
			if err := createFile(args[1], reviews.String(), 0o600); err != nil {
				return err
			}
			return emit(a, handedOver{args[0], args[1], n}, func(p page) {
				p.line("Wrote %s to %s. Give it to the custodian.", plain.Count(n, "signed statement"), args[1])
			})
		}),
	}
}

// warnOfWorkLeftBehind speaks of what was signed on a packet that a newer one has replaced.
func (a *app) warnOfWorkLeftBehind(ctx context.Context, s *session, name string, reviewer ssh.PublicKey) error {
	if !custody.IsPacket(a.storeURL) {
		return nil
	}
	state, err := ledger.New(s.store).Read(ctx)
	if err != nil {
		return err
	}
	dirs, err := custody.LeftBehind(ctx, a.storeURL, state, name, reviewer)
	for _, dir := range dirs {
		a.warn(fmt.Errorf("you signed work on an earlier %s that this one lacks. If the custodian has it, remove %s. If not, run: assay review send %s FILE --store %s%s",
			a.storeURL, dir, shellWord(name), shellWord(dir), a.keyFlags()))
	}
	return err
}

func (a *app) receiveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "receive FILE...",
		Short: "Take in signed registrations and reviews, in any order",
		Long: `Receive records each signed statement that the ledger lacks. Of two by one person on
one subject, the one signed later stands. Reviews of held-out cases need --identity.

It takes what it can, and exits 2 if it refused anything.`,
		Example: "  assay custody receive first.terms fixes.reviews --identity custodian.key",
		Args:    cobra.MinimumNArgs(1),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			type receivedFile struct {
				File string `json:"file"`
				assay.Received
			}
			files, population := []receivedFile{}, ""
			var faults []error
			for _, path := range args {
				received, err := s.engine.Receive(ctx, path)
				if faults = append(faults, err); received.Population != "" {
					files, population = append(files, receivedFile{path, received}), received.Population
				}
				for _, reason := range slices.Compact(slices.Clone(received.Refused)) {
					faults = append(faults, fmt.Errorf("%s: %s", path, reason))
				}
			}
			if len(files) == 0 {
				return errors.Join(faults...)
			}
			return errors.Join(append(faults, emitWithNext(ctx, a, s, population, map[string][]receivedFile{"files": files}, func(p page) {
				for _, file := range files {
					p.received(file.File, file.Received)
				}
			}))...)
		}),
	}
}

func (p page) received(path string, received assay.Received) {
	taken := "nothing new"
	if len(received.Taken) > 0 {
		var counts []string
		for _, topic := range slices.Sorted(maps.Keys(received.Taken)) {
			counts = append(counts, fmt.Sprintf("%d %s", received.Taken[topic], topic))
		}
		taken = strings.Join(counts, ", ") + ", by " + strings.Join(received.From, ", ")
	}
	p.line("%s: took %s; %d known, %d refused", path, taken, received.Known, len(received.Refused))
}

func (a *app) witnessCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "witness NAME",
		Short: "Check the ledger against its witnesses, and have a result cosigned",
		Long: `Witness checks that the policy's witnesses know this ledger, and no other history of
it. If one does not know it yet, the error has the origin and key for its operator.
If a spend or a result awaits their cosignature, it obtains that. It prints the
latest cosigned checkpoint.

It exits 4 if too few witnesses can be reached.`,
		Example: "  assay custody witness first --key ~/.ssh/id_ed25519",
		Args:    cobra.ExactArgs(1),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			checkpoint, err := s.engine.Witness(ctx, args[0])
			if err != nil {
				return err
			}
			return emitWithNext(ctx, a, s, args[0], map[string]string{"population": args[0], "checkpoint": checkpoint}, func(p page) {
				p.line("The witnesses of %s know this ledger, and no other history of it.", args[0])
				for line := range strings.Lines(checkpoint) {
					p.line("%s", strings.TrimSuffix(line, "\n"))
				}
			})
		}),
	}
}
