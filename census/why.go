package census

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
)

// An Explanation says why a repository is reserved.
type Explanation struct {
	// Chain leads from the repository asked about to the one that was used,
	// a sentence for each step. It is empty if they are the same.
	Chain []string `json:"chain,omitempty"`
	// Entry is the use that reserves it.
	Entry Entry `json:"entry"`
}

// String returns the explanation as one line.
func (e Explanation) String() string {
	reason := fmt.Sprintf("%s is reserved for its use in %s", e.Entry.Repository, e.Entry.Use)
	if e.Entry.Use == Spent {
		reason = fmt.Sprintf("%s was spent in an admission", e.Entry.Repository)
	}
	if e.Entry.Note != "" {
		reason += " (" + e.Entry.Note + ")"
	}
	return strings.Join(append(slices.Clone(e.Chain), reason), "; ")
}

// Why reports whether a repository is reserved, and gives the shortest chain that makes
// it so. Its names and roots are followed through every relation, in both directions.
func (c Census) Why(repository manifest.Repository) (explanation Explanation, reserved bool) {
	c = Census{}.With(c) // so that a census built by hand gives the same chain in any order
	uses := map[string]Entry{}
	for _, entry := range slices.Backward(c.Entries) {
		if entry.Use.reserves() {
			uses[string(entry.Repository)] = entry
		}
	}
	order, arrival := c.graph(repository).reach(string(repository.ID))
	for _, mark := range order {
		entry, ok := uses[mark]
		if !ok {
			continue
		}
		explanation.Entry = entry
		for ; mark != string(repository.ID); mark = arrival[mark].across(mark) {
			explanation.Chain = append(explanation.Chain, arrival[mark].String())
		}
		slices.Reverse(explanation.Chain)
		return explanation, true
	}
	return Explanation{}, false
}

// Marks returns, sorted, every name and root commit that leads to a repository, its own included.
func (c Census) Marks(repository manifest.Repository) []string {
	_, arrival := c.graph(repository).reach(string(repository.ID))
	delete(arrival, "")
	return slices.Sorted(maps.Keys(arrival))
}

// An edge joins two marks. With no kind, it joins a name to its root commit.
type edge struct {
	from, to string
	kind     RelationKind
}

func (e edge) across(mark string) string {
	if mark == e.from {
		return e.to
	}
	return e.from
}

func (e edge) String() string {
	verb, ok := map[RelationKind]string{
		"": "has the root commit", Alias: "is an alias of", Rename: "was renamed to", Redirect: "redirects to", Fork: "is a fork of",
	}[e.kind]
	if !ok {
		verb = "leads to"
	}
	return e.from + " " + verb + " " + e.to
}

type graph map[string][]edge

// graph joins what the census knows to what a repository says of itself.
func (c Census) graph(repository manifest.Repository) graph {
	g := graph{}
	add := func(e edge) {
		if e.from != "" && e.to != "" {
			g[e.from], g[e.to] = append(g[e.from], e), append(g[e.to], e)
		}
	}
	for _, part := range []Census{c, Of(Listed, "", repository)} {
		for _, relation := range part.Relations {
			add(edge{from: string(relation.From), to: string(relation.To), kind: relation.Kind})
		}
		for _, entry := range part.Entries {
			for _, root := range entry.Roots {
				add(edge{from: string(entry.Repository), to: string(root)})
			}
		}
	}
	return g
}

// reach searches breadth first. It returns the marks found, nearest first, and the edge that led to each.
func (g graph) reach(starts ...string) (order []string, arrival map[string]edge) {
	arrival = map[string]edge{}
	visit := func(mark string, by edge) {
		if _, seen := arrival[mark]; !seen {
			arrival[mark], order = by, append(order, mark)
		}
	}
	for _, start := range starts {
		visit(start, edge{})
	}
	for i := 0; i < len(order); i++ {
		for _, e := range g[order[i]] {
			visit(e.across(order[i]), e)
		}
	}
	return order, arrival
}
