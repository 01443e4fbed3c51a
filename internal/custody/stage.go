package custody

import (
	"context"
	"errors"

	"filippo.io/age"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Next suggests a command for a store that has no collection.
func Next(s *ledger.State) string {
	switch {
	case len(s.Collections) > 0:
		return ""
	case len(s.Results) == 0:
		return "assay try --advisories PATH --arm bandit"
	}
	return "assay report " + s.Results[len(s.Results)-1].Result.String() + ", or assay population init, to build a reviewed population"
}

// Stage returns how far a collection has come, and the command for its next step, with the keys that it needs.
func (k Custodian) Stage(ctx context.Context, s *ledger.State, c *ledger.Collection, identities []age.Identity) (stage, next string, err error) {
	a := adviser{State: s, c: c}
	id, err := k.Store().ID(ctx)
	if err != nil {
		return "", "", err
	}
	a.stranded = c.Grade == manifest.Admission && s.AtHome(c, id) != nil
	if c.CensusGrew && c.Frozen != nil && c.Sealed() && c.Changeable() == nil {
		err := k.uncontaminated(ctx, s, c, identities)
		a.disqualified = errors.Is(err, ledger.ErrRefused)
		a.doubtful = err != nil && !a.disqualified
	}
	stage, next = a.stage()
	return stage, next, nil
}

// uncontaminated is [Vault.Uncontaminated] for a reader. It shows no case, and logs no access.
func (k Custodian) uncontaminated(ctx context.Context, s *ledger.State, c *ledger.Collection, identities []age.Identity) error {
	vault := Vault{Policy: manifest.Policy{Name: c.Name}, everyKey: Unsealing(k.Store(), identities...)}
	cases, err := store.Get(ctx, vault.everyKey, store.Ref[manifest.Population]{Digest: c.Frozen.Population})
	if err != nil {
		return err
	}
	return vault.Uncontaminated(ctx, s, cases.Repositories)
}

type adviser struct {
	*ledger.State
	c *ledger.Collection
	// stranded says that the store is a copy in which c cannot go on.
	stranded bool
	// disqualified says that the census has come to hold a repository of c, and doubtful that only a key could tell.
	disqualified, doubtful bool
}

const signed = " --key KEY"

// opening returns the flag for a step that reads the cases.
func (a adviser) opening() string {
	if a.c.Sealed() {
		return " --identity AGE_KEY"
	}
	return ""
}

// authored returns the flag for a step that the policy may need signed.
func (a adviser) authored() string {
	if a.c.NeedsAuthors() {
		return signed
	}
	return ""
}

func (a adviser) freeze() string {
	return "assay population freeze " + a.c.Name + a.authored() + a.opening()
}

// review returns a reviewer's step, with the way to it for one who has no access to the store.
func (a adviser) review(step string) string {
	if a.c.NeedsAuthors() {
		return step + ByPacket + a.c.Name + " FILE"
	}
	return step
}

// ByPacket starts the part of a next step that only the custodian needs.
const ByPacket = ", by a reviewer who is sent assay custody packet "

func (a adviser) stage() (stage, next string) {
	c, source := a.c, "assay population source --policy FILE --advisories PATH"+signed+a.opening()
	switch {
	case c.Withdrawn != nil && c.Spent != nil && c.Scored == nil && c.Demoted == nil:
		return "withdrawn", a.resume(", to put its result on the record")
	case c.Withdrawn != nil:
		return "withdrawn", ""
	case c.Abandoned:
		return "abandoned", ""
	case c.Imported:
		return "imported", "assay custody withdraw " + c.Name + " --reason TEXT --replacement TEXT" + signed
	case c.Demoted != nil && !c.Revealed:
		return "demoted", "assay custody demote " + c.Name + " --reason TEXT" + a.authored() + " --identity AGE_KEY, to finish"
	case c.Demoted != nil && c.Frozen == nil:
		return "demoted", source + ", with its advisories and a development policy, since it was never frozen"
	case c.Demoted != nil:
		return "demoted", `assay replay FILE, with grade = "development"`
	case c.Spent != nil:
		return a.afterSpend()
	case c.Sourcing == "":
		return "opened", source
	case !c.Disclosed():
		return "in-review", a.review("assay review disclose " + c.Name + " --conflicts TEXT" + signed)
	case len(c.Statements) == 0:
		return "in-review", a.review("assay review " + c.Name + signed + a.opening())
	case c.Frozen == nil:
		return "in-review", a.review("assay review "+c.Name+signed+a.opening()+", if a fix is still to be done") + ", then " + a.freeze()
	case c.Stale || a.FreezeRetired(c) != "":
		return "stale", a.freeze()
	case a.disqualified:
		return "disqualified", a.freeze() + ", since the census has come to hold some of its repositories"
	case c.Grade == manifest.Development:
		return "frozen", "assay replay FILE"
	}
	if stage = "frozen"; c.Registration != "" {
		stage = "registered"
	}
	if len(c.Frozen.Counts.Shortfalls()) > 0 {
		return stage, source + ", with more advisories, since this is only a pilot"
	}
	return stage, a.beforeSpend()
}

func (a adviser) beforeSpend() string {
	c := a.c
	r := a.Registrations[c.Registration]
	switch {
	case c.Rejection(c.Frozen.Manifest) != nil:
		return "mend what made a reviewer reject the blind manifest, then " + a.freeze()
	case !c.Approved(c.Frozen.Manifest):
		return a.review("assay review manifest " + c.Name)
	case a.stranded:
		return inTheOriginal + "; if that is lost, assay custody abandon " + c.Name + " --reason TEXT" + signed + ", and begin again under a policy that names a witness"
	case c.Parties.Owners != "" && c.Terms == nil:
		return "assay custody invite " + c.Name + " FILE, for the detector's owner, then assay custody receive FILE, with the answer"
	case c.Registration == "":
		return "assay population register FILE" + a.authored()
	case c.Agreed(r.Terms) != nil:
		return "assay population register --replace FILE" + signed + ", since the owner has signed another"
	case a.Retirement(r) != "":
		return "assay population register --replace FILE" + a.authored() + ", with a new trial label if nothing else has changed, since the registration is retired"
	case a.Unparked(r.Arms) != nil:
		return "assay custody unpark ARM --reason TEXT" + signed
	case r.Exceptions != "" && !c.Approved(r.Exceptions):
		return a.review("assay review exceptions " + c.Name)
	case a.doubtful:
		return "assay status --identity AGE_KEY, since the census has grown, and only a key can tell whether that disqualifies " + c.Name
	}
	return "assay admit FILE" + a.authored() + a.opening()
}

const inTheOriginal = "go on in the original store, since this is a copy and the policy names no witness"

func (a adviser) resume(purpose string) string {
	if a.stranded {
		return inTheOriginal + "; if that is lost, assay custody demote " + a.c.Name + " --reason TEXT" + a.authored() + a.opening() + ", to record what the run had found"
	}
	return "assay admit --resume FILE" + a.authored() + a.opening() + purpose
}

func (a adviser) afterSpend() (stage, next string) {
	c := a.c
	switch {
	case c.Scored == nil:
		return "spent", a.resume("")
	case c.AwaitsWitness():
		return "released", "assay custody witness " + c.Name + signed + ", to have the result cosigned"
	case a.Retirement(a.Registrations[c.Registration]) != "":
		return "released", "assay population init, to start another admission, since this baseline is retired"
	case c.Rejection(c.Scored.Release) != nil:
		return "released", "assay custody withdraw " + c.Name + " --reason TEXT --replacement TEXT" + signed + ", since a reviewer rejected the release"
	case a.Outdated(c) && !a.Rescorable(c):
		return "released", "assay population init, to start another admission, since judgments changed after the release was reviewed"
	case c.Approved(c.Scored.Release):
		return "complete", "assay report " + c.Scored.Result.String()
	case a.Rescorable(c):
		result := c.Scored.Result.String()
		return "released", "assay review findings " + result + ", assay result rescore " + result + a.authored() + ", then " + a.review("assay review release "+c.Name)
	}
	return "released", a.review("assay review release " + c.Name)
}
