package desk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/desk/browse"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// RetiresBaseline is what a person must be told before calling a finding on an ordinary push real.
const RetiresBaseline = "Calling a finding on an ordinary push real retires every baseline of this population, and cannot be undone. " +
	"Its results stay on record, but can no longer be cited."

// A Docket is a result opened for judging.
type Docket struct {
	Engine  *assay.Engine
	Store   *store.Store
	Library browse.Library
	Result  *assay.Result
}

// Finding returns the only finding whose id starts so.
func (d Docket) Finding(ctx context.Context, id string) (assay.Finding, error) {
	findings, err := d.Engine.Findings(ctx, d.Result)
	if err != nil {
		return assay.Finding{}, err
	}
	const shortest = 6
	findings = slices.DeleteFunc(findings, func(f assay.Finding) bool { return !strings.HasPrefix(f.ID, strings.ToLower(id)) })
	if len(findings) != 1 || len(id) < shortest {
		return assay.Finding{}, fmt.Errorf("%q does not name one finding; give %d or more digits of an id that assay review findings --json lists", id, shortest)
	}
	return findings[0], nil
}

// ErrRetires is the refusal of a call that would retire a baseline unawares.
var ErrRetires = errors.New("this call retires the baseline")

// Judge signs a call. One that retires the baseline needs mayRetire.
func (d Docket) Judge(ctx context.Context, key ssh.Signer, f assay.Finding, call scoring.Call, note string, mayRetire bool) error {
	if !slices.Contains(f.Calls, call) {
		return fmt.Errorf("%q does not apply to this finding (%s); use one of the calls %s", call, f.Kind, join(f.Calls, ", "))
	}
	if f.Role == scoring.Ordinary && call == scoring.Real && !mayRetire {
		return ErrRetires
	}
	return d.Engine.Judge(ctx, d.Result, f.Arm, key, f.Judgment(call), note)
}

// Reviewer returns the person who owns key, or says why their calls would be refused.
func (d Docket) Reviewer(ctx context.Context, key ssh.PublicKey) (manifest.Person, error) {
	state, err := ledger.New(d.Store).Read(ctx)
	if err != nil {
		return manifest.Person{}, err
	}
	_, c, err := state.Baseline(d.Result.Record.Registration.Digest)
	if err != nil {
		return manifest.Person{}, err
	}
	return c.Reviewer(key)
}

// FindPush returns the ordinary push with this id, or the only one whose commit starts so.
func FindPush(draw manifest.Population, id string) (manifest.Ordinary, error) {
	const shortestCommit = 7
	var matches []manifest.Ordinary
	for _, push := range draw.Ordinary {
		if push.ID() == id || len(id) >= shortestCommit && strings.HasPrefix(string(push.Commit), strings.ToLower(id)) {
			matches = append(matches, push)
		}
	}
	if len(matches) != 1 {
		return manifest.Ordinary{}, fmt.Errorf("%d pushes of the draw match %q; assay review pushes lists their ids", len(matches), id)
	}
	return matches[0], nil
}
