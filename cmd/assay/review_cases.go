package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/internal/desk/browse"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

type listedPush struct {
	ID        string            `json:"id"`
	Ecosystem scoring.Ecosystem `json:"ecosystem"`
	Date      string            `json:"date,omitempty"`
	Message   string            `json:"message,omitempty"`
	Patch     string            `json:"patch,omitempty"`
}

func (a *app) pushesCommand() *cobra.Command {
	var drop, reason string
	var site webFlags
	var retire bool
	command := &cobra.Command{
		Use:   "pushes NAME [ID]",
		Short: "Look over the ordinary pushes, and drop one that holds a real defect",
		Long: `Pushes lists the ordinary pushes that a freeze would now draw, or shows the patch
of one. An ID may be the start of the commit. The next freeze replaces a dropped
push. Dropping one after a freeze retires that freeze, and needs --retire.`,
		Example: `  assay review pushes first
  assay review pushes first 3fa9c1e
  assay review pushes first --drop 3fa9c1e --reason "adds a shell injection"`,
		Args: reviewArgs(1, 2),
	}
	flags := command.Flags()
	flags.StringVar(&drop, "drop", "", "`id` of a push that holds a real defect")
	flags.StringVar(&reason, "reason", "", "`text` that says what the defect is")
	flags.BoolVar(&retire, "retire", false, "accept that the drop retires a freeze already made")
	command.MarkFlagsRequiredTogether("drop", "reason")
	site.add(command, "drop", "retire")
	command.RunE = a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
		if len(args) == 2 && (site.wanted || flags.Changed("drop")) {
			return errors.New("an ID after the name only shows a push; leave it out with --web or --drop")
		}
		if site.wanted {
			return a.servePushes(ctx, s, args[0], site)
		}
		if flags.Changed("drop") {
			return a.dropPush(ctx, s, args[0], drop, strings.TrimSpace(reason), retire)
		}
		opened, err := s.engine.Desk(ctx, args[0])
		if err != nil {
			return err
		}
		draw, err := opened.Draw(ctx)
		if err != nil {
			return err
		}
		if len(args) == 2 {
			return a.showPush(ctx, opened, draw, args[1])
		}
		pushes := make([]listedPush, len(draw.Ordinary))
		for i, push := range draw.Ordinary {
			pushes[i] = listedPush{ID: push.ID(), Ecosystem: push.Ecosystem}
		}
		return emit(a, map[string][]listedPush{"pushes": pushes}, func(p page) {
			for _, push := range pushes {
				p.line("%s\t%s", push.ID, push.Ecosystem)
			}
			p.line("%d pushes for %d confirmed fixes. Until the spend, the draw changes as fixes are confirmed.", len(pushes), len(draw.Positives))
		})
	})
	return command
}

func (a *app) showPush(ctx context.Context, opened *assay.Desk, draw manifest.Population, id string) error {
	push, err := desk.FindPush(draw, id)
	if err != nil {
		return err
	}
	patch, err := opened.Patch(ctx, draw, push.Case)
	if err != nil {
		return err
	}
	library, err := a.library(draw.Repositories)
	if err != nil {
		return err
	}
	commits, err := library.Commits(ctx, push.Repository, push.Commit)
	if err != nil {
		return err
	}
	shown := listedPush{push.ID(), push.Ecosystem, commits[0].Time.Format(time.DateOnly), commits[0].Message, patch}
	return emit(a, shown, func(p page) {
		desk.Quote(a.stdout, shown.Message+"\n"+patch)
		p.line("%s (%s), committed on %s", push.ID(), push.Ecosystem, shown.Date)
	})
}

func (a *app) dropPush(ctx context.Context, s *session, name, id, reason string, retire bool) error {
	status, err := s.knownPopulation(ctx, name)
	if err != nil {
		return err
	}
	if status.Frozen != nil && !retire {
		return fmt.Errorf("%s is frozen, so dropping a push retires that freeze and every baseline on it; add --retire to go ahead", name)
	}
	opened, key, err := a.signingDesk(ctx, s, name)
	if err != nil {
		return err
	}
	draw, err := opened.Draw(ctx)
	if err != nil {
		return err
	}
	push, err := desk.FindPush(draw, id)
	if err != nil {
		return err
	}
	if err := opened.Drop(ctx, key, push, reason); err != nil {
		return err
	}
	return emitWithNext(ctx, a, s, name, map[string]string{"dropped": push.ID()}, func(p page) { p.line("Dropped %s.", push.ID()) })
}

func (a *app) findingsCommand() *cobra.Command {
	var call, note string
	var site webFlags
	var retire bool
	command := &cobra.Command{
		Use:   "findings RESULT [ID]",
		Short: "List a result's findings, show one, or judge it",
		Long: `Findings lists hits, near misses, findings on fixed cases and false alarms.

Is it the labelled defect? confirm or overturn a match, and credit or overturn a near miss.
Is it something else, on a fixed case or an ordinary push? real, duplicate or noise.
With an ID it lists the calls that apply, and what each does to the rates.

Calling a finding on an ordinary push real retires every baseline of the
population, for good, and so needs --retire.
A stored result never changes: assay result rescore makes a new one under the calls.`,
		Example: `  assay review findings 5f1c0a --web
  assay review findings 5f1c0a
  assay review findings 5f1c0a 9d2e61b07c44
  assay review findings 5f1c0a 9d2e61b07c44 --call overturn --note "flags the logging call"`,
		Args: reviewArgs(1, 2),
	}
	flags := command.Flags()
	flags.StringVar(&call, "call", "", "sign this `call` on the finding")
	flags.StringVar(&note, "note", "", "`text` to sign with the call")
	flags.BoolVar(&retire, "retire", false, "accept that real, on an ordinary push, retires the baseline")
	site.add(command, "call", "note", "retire")
	command.RunE = a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
		docket, err := a.docket(ctx, s, args[0])
		if err != nil {
			return err
		}
		if site.wanted && len(args) == 2 {
			return errors.New("--web goes through every finding; leave the id out")
		} else if site.wanted {
			return a.serveFindings(ctx, docket, site)
		}
		if len(args) == 1 && flags.Changed("call") {
			return errors.New("--call needs the id of a finding after the result")
		} else if len(args) == 1 {
			return a.listFindings(ctx, docket)
		}
		finding, err := docket.Finding(ctx, args[1])
		if err != nil {
			return err
		}
		if !flags.Changed("call") {
			return a.showFinding(ctx, docket, finding)
		}
		finding.Call = scoring.Call(strings.ToLower(call))
		return a.judgeFinding(ctx, docket, finding, note, retire)
	})
	return command
}

func (a *app) docket(ctx context.Context, s *session, name string) (desk.Docket, error) {
	result, err := s.result(ctx, name)
	if err != nil {
		return desk.Docket{}, err
	}
	library, err := a.library(result.Population.Repositories)
	if result.Registration.Suite != nil {
		library.Mirrors = suite.Mirrors(library.Mirrors)
	}
	return desk.Docket{Engine: s.engine, Store: s.store, Library: library, Result: result}, err
}

func (a *app) library(repositories []manifest.Repository) (browse.Library, error) {
	config, err := a.config()
	return browse.Library{Mirrors: config.Mirrors, Parser: config.Parser, Repositories: repositories}, err
}

func (p page) finding(f assay.Finding) {
	p.line("%.12s\t%s\t%s\t%s\t%s\t%s\t%s:%d\t%s\t%s", f.ID, f.Kind, f.Arm, f.Scope, f.Case, f.Finding.Rule, f.Finding.Path, f.Finding.Line, f.Call, f.Note)
}

func (a *app) listFindings(ctx context.Context, docket desk.Docket) error {
	findings, err := docket.Engine.Findings(ctx, docket.Result)
	if err != nil {
		return err
	}
	return emit(a, map[string][]assay.Finding{"findings": findings}, func(p page) {
		judged := 0
		for _, f := range findings {
			p.finding(f)
			judged += min(len(f.Call), 1)
		}
		p.line("%d of %d findings are judged.", judged, len(findings))
	})
}

func (a *app) showFinding(ctx context.Context, docket desk.Docket, f assay.Finding) error {
	evidence, err := docket.Evidence(ctx, f)
	if err != nil {
		return err
	}
	document := struct {
		assay.Finding
		desk.Evidence
	}{f, evidence}
	return emit(a, document, func(p page) {
		evidence.Print(a.stdout)
		p.finding(f)
		p.field("Message", f.Finding.Message)
		if f.Judge != "" {
			p.field("Judged by", f.Judge)
		}
		p.line("Judge it with --call:")
		for _, choice := range docket.Choices(f) {
			p.line("  %s\t%s %s", choice.Call, choice.Meaning, choice.Effect)
		}
	})
}

func (a *app) judgeFinding(ctx context.Context, docket desk.Docket, f assay.Finding, note string, retire bool) error {
	key, err := a.signer()
	if err != nil {
		return err
	}
	if err := docket.Judge(ctx, key, f, f.Call, note, retire); errors.Is(err, desk.ErrRetires) {
		return fmt.Errorf("nothing was signed. %s Add --retire to go ahead", desk.RetiresBaseline)
	} else if err != nil {
		return err
	}
	if f, err = docket.Finding(ctx, f.ID); err != nil {
		return err
	}
	return emit(a, f, func(p page) {
		p.finding(f)
		p.next("assay result rescore " + docket.Result.Digest.String() + ", once your calls are made")
	})
}
