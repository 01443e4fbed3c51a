package assay

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/config"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// Draft builds unreviewed cases from advisory files, as [population.ReadAdvisories]
// reads them, and returns the digest to use as [Plan.Population]. It reserves
// the repositories it touched. Zero fields of draw take their defaults.
func (e *Engine) Draft(ctx context.Context, draw manifest.DrawPolicy, advisories ...string) (digest.Digest, error) {
	defer e.holdOffPrunes()()
	builder, err := e.builder(e.store)
	if err != nil {
		return "", err
	}
	if err := e.ledger.ExposeSeed(ctx, draw.Seed); err != nil {
		return "", err
	}
	read, err := e.readAdvisories(advisories)
	if err != nil {
		return "", err
	}
	ref, sourcing, err := source(ctx, builder, config.DrawDefaults(draw), read)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(read, statesPlaces) {
		if err := e.warnOfUnfoundLines(ctx, sourcing); err != nil {
			return "", err
		}
	}
	state, err := e.ledger.Reserve(ctx, census.Of(census.Development, "used in a draft", sourcing.Repositories...))
	if err != nil {
		return "", err
	}
	selection, err := builder.Unreviewed(ctx, ref)
	if err != nil {
		return "", err
	}
	selection.DroppedPushes = state.Defects(nil)
	cases, err := builder.Assemble(ctx, selection)
	if err != nil {
		return "", err
	}
	cases, err = suite.Detach(ctx, e.store, cases)
	if err != nil {
		return "", err
	}
	return cases.Digest, e.noteDraft(ctx, cases)
}

func statesPlaces(a manifest.Advisory) bool { return len(a.Stated) > 0 }

func (e *Engine) warnOfUnfoundLines(ctx context.Context, sourcing manifest.Sourcing) error {
	var ids []string
	for _, ref := range sourcing.Candidates {
		c, err := store.Get(ctx, e.store, ref)
		if err != nil {
			return err
		}
		if len(c.Stated) == 0 && slices.ContainsFunc(c.Advisories, statesPlaces) {
			ids = append(ids, c.ID)
		}
	}
	if len(ids) > 0 {
		e.config.Warn(fmt.Errorf("the stated lines of %s, such as %s, were not found, and are left out of recall at stated lines; "+
			"give paths and lines as they stood just before the fix", plain.Count(len(ids), "fix"), ids[0]))
	}
	return nil
}

func (e *Engine) readAdvisories(paths []string) ([]manifest.Advisory, error) {
	advisories, err := population.ReadAdvisoriesWarning(e.config.Warn, paths...)
	if err == nil && len(advisories) == 0 {
		err = fmt.Errorf("there are no advisories in %s, so there is nothing to source; if a query wrote it, nothing matched", strings.Join(paths, ", "))
	}
	return advisories, err
}

func source(ctx context.Context, builder *population.Builder, draw manifest.DrawPolicy, advisories []manifest.Advisory) (store.Ref[manifest.Sourcing], manifest.Sourcing, error) {
	ref, err := builder.Source(ctx, draw, scoring.DefaultVocabulary(), advisories)
	if err != nil {
		return ref, manifest.Sourcing{}, err
	}
	sourcing, err := store.Get(ctx, builder.Store, ref)
	return ref, sourcing, err
}

// A Policy says how a reviewed population is built. It cannot change once sourcing has begun.
type Policy struct {
	// Name is public, so it should give no repository away.
	Name string
	// Grade is development or admission.
	Grade manifest.Grade
	// Draw takes defaults for its zero fields. An admission's seed is a secret.
	Draw manifest.DrawPolicy
	// Roster is the text of an OpenSSH allowed_signers file, with the producer and the reviewers.
	Roster string
	// Reviewers is how many people must confirm each fix. The default is one.
	Reviewers int
	// Evaluators must each have a sound calibration before the freeze.
	Evaluators []string
	// Keyholders are the age recipients that an admission is sealed to.
	Keyholders []string
	// Ecosystems are the two or more in which a full population must have cases. The default is Python and JavaScript.
	Ecosystems []scoring.Ecosystem
	// Parties are an admission's owners and witnesses. With either, every step that decides it needs [Config.Key].
	Parties manifest.Parties
}

// Sourced says what came of following advisories into history.
type Sourced struct {
	Candidates int                  `json:"candidates"`
	Excluded   []manifest.Exclusion `json:"excluded"`
}

// Source starts the population that policy names, and proposes its candidates.
// The key's owner becomes its producer, and can never review it. To add fixes,
// call again with all the advisories; reviews of unchanged candidates stand.
//
// An admission holds every repository that it sources, reviewed or not, and
// leaves out those that another holds. So source only what you mean to use up.
func (e *Engine) Source(ctx context.Context, policy Policy, producer ssh.Signer, advisories ...string) (Sourced, error) {
	read, err := e.readAdvisories(advisories)
	if err != nil {
		return Sourced{}, err
	}
	record := manifest.Policy{
		Name: policy.Name, Grade: policy.Grade, Draw: config.DrawDefaults(policy.Draw),
		Review:     manifest.ReviewPolicy{Roster: policy.Roster, Reviewers: max(policy.Reviewers, 1)},
		Evaluators: slices.Compact(slices.Sorted(slices.Values(policy.Evaluators))),
		Parties:    policy.Parties,
	}
	if record.Ecosystems, err = config.NeededEcosystems(policy.Ecosystems); err != nil {
		return Sourced{}, err
	}
	vault, err := e.ledger.Begin(ctx, record, producer, policy.Keyholders, e.config.Identities)
	if err != nil {
		return Sourced{}, err
	}
	builder, err := e.builder(vault.Store)
	if err != nil {
		return Sourced{}, err
	}
	var claim custody.Claim
	if policy.Grade == manifest.Admission {
		if claim, err = e.ledger.Claim(ctx, vault, builder, read); err != nil {
			return Sourced{}, err
		}
		read = claim.Advisories
	}
	ref, sourcing, err := source(ctx, builder, record.Draw, read)
	if err != nil {
		return Sourced{}, err
	}
	if policy.Grade == manifest.Development {
		if _, err := e.ledger.Reserve(ctx, census.Of(census.Development, "sourced for "+policy.Name, sourcing.Repositories...)); err != nil {
			return Sourced{}, err
		}
	}
	sourced := Sourced{len(sourcing.Candidates), append(append([]manifest.Exclusion{}, sourcing.Excluded...), claim.Held...)}
	return sourced, e.ledger.Offer(ctx, vault, producer, ref, append(claim.Repositories, sourcing.Repositories...))
}

// Frozen is what anyone may know of a frozen population.
type Frozen struct {
	// Digest is that of the blind manifest, which a reviewer approves before a spend.
	Digest   digest.Digest          `json:"digest"`
	Manifest manifest.BlindManifest `json:"manifest"`
}

// Freeze fixes a population from the candidates that reviewers confirmed. The
// same sourcing, policy, reviews and census give the same digests on any machine.
// Until it is spent, a population can be frozen again with more cases, which
// voids its registration.
func (e *Engine) Freeze(ctx context.Context, name string) (Frozen, error) {
	_, c, err := e.collection(ctx, name)
	if err != nil {
		return Frozen{}, err
	}
	if err := c.Changeable(); err != nil {
		return Frozen{}, err
	}
	vault, err := e.ledger.Open(ctx, c, e.config.Identities, "freeze")
	if err != nil {
		return Frozen{}, err
	}
	builder, err := e.builder(vault.Store)
	if err != nil {
		return Frozen{}, err
	}
	frozen, err := e.ledger.Freeze(ctx, vault, builder)
	if err != nil {
		return Frozen{}, err
	}
	return Frozen{frozen.Manifest, frozen.Blind(c.Grade)}, nil
}

// Export writes what the licences allow of a population to a new directory, and
// the rest as digests. Give its name, or a draft's digest. It refuses one that is held out, withdrawn or retired.
func (e *Engine) Export(ctx context.Context, name, dir string) (population.Exported, error) {
	p := &pinned{}
	if err := e.pinPopulation(ctx, p, Plan{Population: name}); err != nil {
		return population.Exported{}, err
	}
	if p.collection != "" {
		state, c, err := e.collection(ctx, name)
		if err != nil {
			return population.Exported{}, err
		}
		if err := state.Publishable(c); err != nil {
			return population.Exported{}, err
		}
	}
	builder, err := e.builder(e.store)
	if err != nil {
		return population.Exported{}, err
	}
	return builder.Export(ctx, p.registration.Population, dir)
}
