package assay

import (
	"context"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/intoto"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// The types of the statements that Assay signs. docs/auditing.md gives their fields.
const (
	verdictType      = "https://github.com/assaybench/assay/verdict/v1"
	reproductionType = "https://github.com/assaybench/assay/reproduction/v1"
)

type verdict struct {
	Result       digest.Digest  `json:"result"`
	Registration digest.Digest  `json:"registration"`
	Population   digest.Digest  `json:"population"`
	Grade        manifest.Grade `json:"grade"`
	Synthetic    bool           `json:"synthetic"`
	Current      bool           `json:"current"`
	Arm          string         `json:"arm"`
	// Identity is empty for a combination.
	Identity digest.Digest  `json:"identity,omitempty"`
	Scopes   []scopeVerdict `json:"scopes"`
	Ledger   string         `json:"ledger"`
	Caveats  []string       `json:"caveats"`
}

type scopeVerdict struct {
	scoring.Scope
	// Status is empty for a scope with no thresholds.
	Status manifest.Status `json:"status,omitempty"`
	scoring.Rates
}

func ratesOf(score scoring.ScopeScore) scoring.Rates {
	return scoring.Rates{Recall: score.Recall, FalseAlarms: score.FalseAlarms, Precision: score.Precision, PairCorrectness: score.PairCorrectness}
}

// Attest verifies a result, and returns its verdict as an in-toto statement in a signed DSSE envelope. The statement's
// subjects are the result and the files given, such as its publishable proof. The key is Ed25519, RSA or P-256.
func (e *Engine) Attest(ctx context.Context, result digest.Digest, key ssh.Signer, files ...string) ([]byte, error) {
	r, verified, err := e.verifiedResult(ctx, result)
	if err != nil {
		return nil, err
	}
	primary := r.Primary()
	said := verdict{
		Result: result, Registration: r.Record.Registration.Digest, Population: r.Record.Population.Digest,
		Grade: r.Record.Grade, Synthetic: r.Record.Synthetic, Current: r.Standing.Current(),
		Arm: primary.Name, Identity: primary.Arm.Digest, Scopes: []scopeVerdict{}, Ledger: verified.Ledger.String(), Caveats: verified.Caveats(),
	}
	statuses := map[scoring.Scope]manifest.Status{}
	for _, decision := range primary.Decisions {
		statuses[decision.Verdict.Scope] = decision.Status
	}
	for _, score := range r.Scopes() {
		said.Scopes = append(said.Scopes, scopeVerdict{score.Scope, statuses[score.Scope], ratesOf(score)})
	}
	return intoto.Sign(ctx, key, verdictType, said, result, files)
}

func (e *Engine) verifiedResult(ctx context.Context, result digest.Digest) (*Result, Verification, error) {
	r, err := e.Result(ctx, result)
	if err != nil {
		return nil, Verification{}, err
	}
	verified, err := e.Verify(ctx, []digest.Digest{result})
	return r, verified, err
}
