package manifest

import "cmp"

// A Funnel says what became of the advisories behind a population. Kept, Merged and Excluded add up to Advisories.
type Funnel struct {
	Advisories int `json:"advisories"`
	// Kept counts one advisory for each positive.
	Kept int `json:"kept"`
	// Merged maps each further advisory that a positive stands for to the positive's id.
	Merged map[string]string `json:"merged"`
	// Excluded counts whole advisories. [Population.Excluded] also lists single commits and pushes.
	Excluded map[Reason]int `json:"excluded"`
}

// unrecorded is the reason for an advisory that a population made under rules 1 does not mention.
const unrecorded Reason = "unrecorded"

// Funnel accounts for each advisory of the population's sourcing.
func (p Population) Funnel(sourcing Sourcing) Funnel {
	funnel := Funnel{Advisories: len(sourcing.Advisories), Merged: map[string]string{}, Excluded: map[Reason]int{}}
	kept, reasons := map[string]bool{}, map[string]Reason{}
	for _, positive := range p.Positives {
		for i, id := range positive.Advisories {
			if kept[id] = true; i == 0 {
				funnel.Kept++
			} else {
				funnel.Merged[id] = positive.ID
			}
		}
	}
	for _, exclusion := range p.Excluded {
		reasons[exclusion.ID] = exclusion.Reason
	}
	for _, advisory := range sourcing.Advisories {
		if !kept[advisory.ID] {
			funnel.Excluded[cmp.Or(reasons[advisory.ID], unrecorded)]++
		}
	}
	return funnel
}
