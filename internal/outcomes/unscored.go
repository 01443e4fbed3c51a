package outcomes

import (
	"slices"

	"github.com/assaybench/assay/scoring"
)

// ScoredAs takes a sheet of every family, and returns it with only the scopes of a scorecard scored. The rest keep their false alarms.
func (s Sheet) ScoredAs(card scoring.Scorecard) Sheet {
	part := s
	part.Ecosystems = map[scoring.Ecosystem]Ecosystem{}
	for name, ecosystem := range s.Ecosystems {
		all := ecosystem.Families
		ecosystem.Families, ecosystem.Unscored = map[scoring.Family]Family{}, map[scoring.Family]Rolls{}
		for family, did := range all {
			if _, scored := card.Scope(scoring.Scope{Family: family, Ecosystem: name}); scored {
				ecosystem.Families[family] = did
			} else if len(did.Alarms) > 0 {
				ecosystem.Unscored[family] = did.Alarms
			}
		}
		part.Ecosystems[name] = ecosystem
	}
	return part
}

// UnscoredScopes returns those that are not scored and in which a push was flagged, in order.
func (s Sheet) UnscoredScopes() (scopes []scoring.Scope) {
	for name, ecosystem := range s.Ecosystems {
		for family := range ecosystem.Unscored {
			scopes = append(scopes, scoring.Scope{Family: family, Ecosystem: name})
		}
	}
	slices.SortFunc(scopes, scoring.Scope.Compare)
	return scopes
}

// UnscoredPushes counts the pushes that some roll flagged in a family that is not scored.
func (s Sheet) UnscoredPushes() int {
	flagged := Rolls{}
	for _, scope := range s.UnscoredScopes() {
		for id, n := range s.Ecosystems[scope.Ecosystem].Unscored[scope.Family] {
			flagged.raise(id, n)
		}
	}
	return len(flagged)
}

// knowsAlarms reports whether the sheet says which pushes were flagged in a scope, scored or not.
func (s Sheet) knowsAlarms(scope scoring.Scope) bool {
	return s.claims(scope) || s.Ecosystems[scope.Ecosystem].Unscored != nil
}
