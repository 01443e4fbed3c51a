package custody

import (
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
)

// Next suggests a command for a store that has no collection.
func Next(s *ledger.State) string {
	switch {
	case len(s.Collections) > 0:
		return ""
	case len(s.Results) == 0:
		return "assay try --advisories PATH --arm bandit"
	}
	return "assay report " + s.Results[len(s.Results)-1].Result.String() + ", or assay population init to build a reviewed population"
}

// Stage returns how far a collection has come, and the command for its next step.
func Stage(s *ledger.State, c *ledger.Collection) (stage, next string) {
	switch {
	case c.Withdrawn != nil && c.Spent != nil && c.Scored == nil && c.Demoted == nil:
		return "withdrawn", "assay admit --resume FILE, to put its result on the record"
	case c.Withdrawn != nil:
		return "withdrawn", ""
	case c.Abandoned:
		return "abandoned", ""
	case c.Imported:
		return "imported", "assay custody withdraw " + c.Name + " --reason TEXT --replacement TEXT"
	case c.Demoted != nil && !c.Revealed:
		return "demoted", "assay custody demote " + c.Name + " --reason TEXT again, to finish"
	case c.Demoted != nil && c.Frozen == nil:
		return "demoted", "assay population source its advisories under a development policy, since it was never frozen"
	case c.Demoted != nil:
		return "demoted", `assay replay FILE, with grade = "development"`
	case c.Spent != nil:
		return stageAfterSpend(s, c)
	case c.Sourcing == "":
		return "opened", "assay population source --policy FILE --advisories PATH"
	case !c.Disclosed():
		return "in-review", "assay review disclose " + c.Name + " --conflicts TEXT"
	case len(c.Statements) == 0:
		return "in-review", "assay review " + c.Name
	case c.Frozen == nil:
		return "in-review", "assay review " + c.Name + " until every fix is done, then assay population freeze " + c.Name
	case c.Stale || s.FreezeRetired(c) != "":
		return "stale", "assay population freeze " + c.Name
	case c.Grade == manifest.Development:
		return "frozen", "assay replay FILE"
	}
	return stageBeforeSpend(s, c)
}

func stageBeforeSpend(s *ledger.State, c *ledger.Collection) (stage, next string) {
	r, stage := s.Registrations[c.Registration], "frozen"
	if c.Registration != "" {
		stage = "registered"
	}
	switch {
	case len(c.Frozen.Counts.Shortfalls()) > 0:
		return stage, "assay population source with more advisories, since this is only a pilot"
	case c.Rejection(c.Frozen.Manifest) != nil:
		return stage, "mend what made a reviewer reject the blind manifest, then assay population freeze " + c.Name
	case !c.Approved(c.Frozen.Manifest):
		return stage, "assay review manifest " + c.Name
	case c.Registration == "":
		return stage, "assay population register FILE"
	case s.Retirement(r) != "":
		return stage, "assay population register --replace FILE, with a new trial label if nothing else has changed, since the registration is retired"
	case s.Unparked(r.Arms) != nil:
		return stage, "assay custody unpark ARM --reason TEXT"
	case r.Exceptions != "" && !c.Approved(r.Exceptions):
		return stage, "assay review exceptions " + c.Name
	}
	return stage, "assay admit FILE"
}

func stageAfterSpend(s *ledger.State, c *ledger.Collection) (stage, next string) {
	switch {
	case c.Scored == nil:
		return "spent", "assay admit --resume FILE"
	case s.Retirement(s.Registrations[c.Registration]) != "":
		return "released", "assay population init, to start another admission, since this baseline is retired"
	case c.Rejection(c.Scored.Release) != nil:
		return "released", "assay custody withdraw " + c.Name + " --reason TEXT --replacement TEXT, since a reviewer rejected the release"
	case s.Outdated(c) && !s.Rescorable(c):
		return "released", "assay population init, to start another admission, since judgments changed after the release was reviewed"
	case c.Approved(c.Scored.Release):
		return "complete", "assay report " + c.Scored.Result.String()
	case s.Rescorable(c):
		return "released", "assay review findings " + c.Scored.Result.String() + ", assay result rescore, then assay review release " + c.Name
	}
	return "released", "assay review release " + c.Name
}
