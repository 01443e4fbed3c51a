package desk

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A Terminal takes reviews as a dialogue.
type Terminal struct {
	In  io.Reader
	Out io.Writer
	// Piped makes a bad answer an error. Asking again would put every later answer to the wrong question.
	Piped bool
}

// A Sitting counts what became of the candidates that awaited a reviewer.
type Sitting struct {
	Signed int `json:"signed"`
	// Remaining includes those that were skipped.
	Remaining int `json:"remaining"`
	Skipped   int `json:"skipped"`
}

var (
	errSkip = errors.New("skip")
	errQuit = errors.New("quit")
)

// Review goes through the candidates that the key's owner has not reviewed, or the one named by only, and signs each in turn.
func (t Terminal) Review(ctx context.Context, desk *assay.Desk, key ssh.Signer, only string) (Sitting, error) {
	queue, err := awaiting(ctx, desk, key, only)
	if err != nil {
		return Sitting{}, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	talk := &dialogue{Terminal: t, ctx: ctx, replies: readLines(ctx, t.In)}
	sitting := Sitting{Remaining: len(queue)}
	for i, d := range queue {
		heading(t.Out, "Fix %d of %d", i+1, len(queue))
		Describe(t.Out, d)
		heading(t.Out, "Your review of %s. Enter takes what is in brackets; skip and quit work at any prompt", d.Candidate.ID)
		verdict, err := talk.verdict(d)
		if err == nil {
			err = desk.Review(ctx, key, verdict)
		}
		switch {
		case errors.Is(err, errQuit):
			return sitting, nil
		case errors.Is(err, errSkip):
			sitting.Skipped++
		case err != nil:
			return sitting, fmt.Errorf("%s: %w (%d signed before it)", d.Candidate.ID, err, sitting.Signed)
		default:
			sitting.Signed++
			sitting.Remaining--
			say(t.Out, "Signed %s.", d.Candidate.ID)
		}
	}
	return sitting, nil
}

func awaiting(ctx context.Context, desk *assay.Desk, key ssh.Signer, only string) (queue []assay.Dossier, err error) {
	reviewer, err := desk.Reviewer(ctx, key.PublicKey())
	if err != nil {
		return nil, err
	}
	dossiers, err := desk.Dossiers(ctx)
	if err != nil {
		return nil, err
	}
	if only != "" {
		d, err := Find(dossiers, only)
		return []assay.Dossier{d}, err
	}
	for _, d := range dossiers {
		if Awaits(d, reviewer) {
			queue = append(queue, d)
		}
	}
	return queue, nil
}

type reply struct {
	text string
	err  error
}

// readLines reads apart from the dialogue, so that Ctrl-C need not wait for Enter.
func readLines(ctx context.Context, in io.Reader) <-chan reply {
	replies := make(chan reply)
	go func() {
		scanner := bufio.NewScanner(in)
		for next := (reply{}); next.err == nil; {
			if scanner.Scan() {
				next.text = table.Trim(scanner.Text())
			} else {
				next = reply{err: cmp.Or(scanner.Err(), errQuit)}
			}
			select {
			case replies <- next:
			case <-ctx.Done():
				return
			}
		}
	}()
	return replies
}

// A dialogue asks nothing more about a candidate once err is set.
type dialogue struct {
	Terminal
	ctx     context.Context
	replies <-chan reply
	line    int
	err     error
}

func ask[T any](d *dialogue, prompt, fallback string, parse func(string) (T, error)) (value T) {
	if fallback != "" {
		prompt += " [" + fallback + "]"
	}
	for d.err == nil {
		text := d.read(prompt)
		if d.err != nil {
			break
		}
		parsed, err := parse(cmp.Or(text, fallback))
		switch {
		case err == nil:
			return parsed
		case d.Piped:
			d.err = fmt.Errorf("line %d of the input: %w", d.line, err)
		default:
			say(d.Out, "  %v", err)
		}
	}
	return value
}

func (d *dialogue) read(prompt string) string {
	fmt.Fprint(d.Out, plain.Text(prompt)+": ")
	var r reply
	select {
	case r = <-d.replies:
	case <-d.ctx.Done():
		r.err = d.ctx.Err()
	}
	if d.line++; d.Piped || r.err != nil {
		say(d.Out, "%s", r.text)
	}
	switch d.err = r.err; {
	case strings.EqualFold(r.text, "skip"):
		d.err = errSkip
	case strings.EqualFold(r.text, "quit"):
		d.err = errQuit
	case !utf8.ValidString(r.text):
		d.err = fmt.Errorf("line %d of the input is not UTF-8", d.line)
	}
	return r.text
}

func (d *dialogue) verdict(dossier assay.Dossier) (assay.FixVerdict, error) {
	d.err = nil
	verdict := assay.FixVerdict{Candidate: dossier.Digest, Advice: AdviceOn(dossier)}
	for i, answer := range answersOf(&verdict) {
		*answer = ask(d, Questions[i].Text+" (yes, no, unsure)", "", parseAnswer)
	}
	if confirms(verdict) {
		d.label(dossier.Candidate, &verdict)
	}
	verdict.Note = ask(d, "Note, if any", "", func(text string) (string, error) { return text, nil })
	if answer := ask(d, "Sign this review? (yes, no)", "", parseAnswer); d.err == nil && answer != manifest.Yes {
		return verdict, errSkip
	}
	return verdict, d.err
}

func (d *dialogue) label(c manifest.Candidate, verdict *assay.FixVerdict) {
	verdict.EntryPoint = ask(d, "Entry point", "", func(text string) (string, error) {
		if text == "" {
			return "", errors.New("name the route, command or public function that reaches the defect")
		}
		return text, nil
	})
	verdict.Ecosystem = ask(d, "Ecosystem ("+lang.Choices()+", or "+Unsettled+")", string(c.Ecosystem), func(text string) (scoring.Ecosystem, error) {
		ecosystem, err := parseEcosystem(text)
		if err == nil && len(sitesIn(c, ecosystem)) == 0 {
			err = fmt.Errorf("no site is in %s", ecosystem)
		}
		return ecosystem, err
	})
	if verdict.Ecosystem == "" {
		return
	}
	families := ask(d, "Families, with commas between", join(c.Families, ", "), func(text string) (families []scoring.Family, _ error) {
		for name := range strings.SplitSeq(text, ",") {
			family, err := parseFamily(c, name)
			if err != nil {
				return nil, err
			}
			families = append(families, family)
		}
		return families, nil
	})
	verdict.Sites = map[scoring.Family][]int{}
	for _, family := range families {
		verdict.Sites[family] = ask(d, "Sites that hold the "+string(family), siteNumbers(sitesIn(c, verdict.Ecosystem)), func(text string) ([]int, error) {
			sites, err := parseSites(c, text)
			for _, i := range sites {
				if c.Sites[i].Ecosystem != verdict.Ecosystem {
					return nil, fmt.Errorf("site %d is not in %s", i+1, verdict.Ecosystem)
				}
			}
			return sites, err
		})
	}
}
