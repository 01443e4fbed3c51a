package scoring

// A share is what one case adds to a rate: the rolls that surely count, and those that could.
type share struct{ sure, possible int }

func (s share) orBetter(other share) share {
	return share{max(s.sure, other.sure), max(s.possible, other.possible)}
}

// ratedRolls is the number of rolls that a case has in the four rates.
func (m *Method) ratedRolls() int {
	if m.ShipsAsRolls {
		return 1
	}
	return m.Rolls
}

// rated folds a case's rolls into one, if the detector ships as all of them.
func (m *Method) rated(sure, possible int) share {
	return share{min(sure, m.ratedRolls()), min(possible, m.ratedRolls())}
}

func (m *Method) count(r *Rate, s share) { r.add(s.sure, s.possible, m.ratedRolls()) }
