package scoring

import "slices"

// A Match is the rule that says where a finding is. One rule serves hits, false
// alarms and the fixed case alike. The zero value takes only a finding's own
// Path and Line, and ignores its Also.
type Match string

// The other match rules.
const (
	// AnyLocation puts a finding at each of its locations.
	AnyLocation Match = "any-location"
	// AnyLocationOrFlow also puts it at each step of its data flow.
	AnyLocationOrFlow Match = "any-location-or-flow"
)

// A Route says which of a finding's places made it a hit.
type Route string

// The routes, from the most direct to the least.
const (
	ByFirstLocation Route = "first-location"
	ByOtherLocation Route = "other-location"
	ByFlow          Route = "flow"
)

var routeOrder = []Route{ByFirstLocation, ByOtherLocation, ByFlow, ""}

// or returns the more direct of two routes, where either may be none.
func (r Route) or(other Route) Route {
	if slices.Index(routeOrder, other) < slices.Index(routeOrder, r) {
		return other
	}
	return r
}

// route returns the most direct route to a place of f that passes a test, or "" if none does.
func (m Match) route(f *Finding, passes func(Location) bool) (route Route) {
	if passes(Location{Path: f.Path, Line: f.Line, EndLine: f.EndLine}) {
		return ByFirstLocation
	}
	for _, at := range f.Also {
		switch {
		case m == "", at.Flow && m != AnyLocationOrFlow, !passes(at):
		case at.Flow:
			route = ByFlow
		default:
			return ByOtherLocation
		}
	}
	return route
}

func (m Match) routeTo(sites []Site, f *Finding) Route {
	return m.route(f, func(at Location) bool { return at.inside(sites) })
}

func (l Location) inside(sites []Site) bool {
	for i := range sites {
		if sites[i].Contains(l.Path, l.Line) {
			return true
		}
	}
	return false
}
