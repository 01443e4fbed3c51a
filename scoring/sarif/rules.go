package sarif

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assaybench/assay/scoring"
)

// A catalogue finds the rules of one run, and their weaknesses.
type catalogue struct {
	run      *run
	indexes  map[*descriptor]map[word]*descriptor
	ruleCWEs map[*descriptor][]scoring.CWE
}

func newCatalogue(run *run) *catalogue {
	return &catalogue{run, map[*descriptor]map[word]*descriptor{}, map[*descriptor][]scoring.CWE{}}
}

// describe returns a result's rule id and its weaknesses, sorted.
func (c *catalogue) describe(res *result) (string, []scoring.CWE) {
	ref := res.Rule
	ref.ID, ref.Index = cmp.Or(res.RuleID, ref.ID), cmp.Or(ref.Index, res.RuleIndex)
	cwes := cwesIn(res.Properties)
	if rule := c.rule(ref); rule != nil {
		ref.ID = cmp.Or(ref.ID, rule.ID)
		cwes = append(cwes, c.cwesOf(rule)...)
	}
	for _, taxon := range res.Taxa {
		cwes = append(cwes, c.taxon(taxon)...)
	}
	if len(cwes) == 0 {
		cwes = append([]scoring.CWE{}, mentioned(string(ref.ID))...)
	}
	slices.Sort(cwes)
	return string(ref.ID), slices.Compact(cwes)
}

// rule looks in the component that the reference names, which is the driver
// by default (§3.52.7), and then by id alone wherever the run keeps rules.
func (c *catalogue) rule(ref reference) *descriptor {
	tool := &c.run.Tool
	home := cmp.Or(componentOf(tool.Extensions, ref), &tool.Driver)
	found := c.find(home.Rules, ref)
	ref.Index = number{}
	if found == nil {
		found = c.find(tool.Driver.Rules, ref)
	}
	for i := 0; found == nil && i < len(tool.Extensions); i++ {
		found = c.find(tool.Extensions[i].Rules, ref)
	}
	return found
}

func componentOf(components []component, ref reference) *component {
	named := ref.ToolComponent
	if named == nil {
		return nil
	}
	if found := at(components, named.Index); found != nil {
		return found
	}
	for i, c := range components {
		if named.GUID != "" && c.GUID.is(string(named.GUID)) || named.GUID == "" && named.Name != "" && c.Name == named.Name {
			return &components[i]
		}
	}
	return nil
}

// find trusts an index unless the id contradicts it, as it does in logs that
// were merged or filtered. An id may add components to its rule's (§3.27.5).
func (c *catalogue) find(list []descriptor, ref reference) *descriptor {
	if len(list) == 0 {
		return nil
	}
	if d := at(list, ref.Index); d != nil && (ref.ID == "" || strings.HasPrefix(string(ref.ID)+"/", string(d.ID)+"/")) {
		return d
	}
	index := c.index(list)
	if d := index[guidKey(ref.GUID)]; d != nil {
		return d
	}
	for id := ref.ID; id != ""; id = id[:max(strings.LastIndexByte(string(id), '/'), 0)] {
		if d := index[id]; d != nil {
			return d
		}
	}
	return nil
}

func guidKey(guid word) word { return "\x00" + word(strings.ToLower(string(guid))) }

func (c *catalogue) index(list []descriptor) map[word]*descriptor {
	index := c.indexes[&list[0]]
	if index == nil {
		index = map[word]*descriptor{}
		for i := range slices.Backward(list) {
			index[list[i].ID] = &list[i]
			if list[i].GUID != "" {
				index[guidKey(list[i].GUID)] = &list[i]
			}
		}
		c.indexes[&list[0]] = index
	}
	return index
}

func (c *catalogue) cwesOf(rule *descriptor) []scoring.CWE {
	cwes, known := c.ruleCWEs[rule]
	if known {
		return cwes
	}
	cwes = cwesIn(rule.Properties)
	for _, related := range rule.Relationships {
		if len(related.Kinds) == 0 || slices.ContainsFunc(related.Kinds, classifies) {
			cwes = append(cwes, c.taxon(related.Target)...)
		}
	}
	c.ruleCWEs[rule] = cwes
	return cwes
}

// classifies is false for relationships that deny a weakness or only order it, such as "disjoint" and "canFollow".
func classifies(kind string) bool {
	return slices.Contains([]string{"equal", "superset", "subset", "relevant"}, kind)
}

var (
	cweMention  = regexp.MustCompile(`(?i)(?:^|[^a-z])cwe(?:[-_:/ ]{0,2}|\.mitre\.org/data/definitions/)0*([1-9]\d{0,4})(?:\b|_)`)
	cweTaxonomy = regexp.MustCompile(`(?i)\bcwe\b|common weakness`)
	cweProperty = regexp.MustCompile(`(?i)^cwe[-_]?(s|ids?)?$`)
)

// taxon returns the weakness a reference names, if it is to the CWE taxonomy.
func (c *catalogue) taxon(ref reference) []scoring.CWE {
	var name word
	if ref.ToolComponent != nil {
		name = ref.ToolComponent.Name
	}
	if taxonomy := componentOf(c.run.Taxonomies, ref); taxonomy != nil {
		name = cmp.Or(taxonomy.Name, name)
		if taxon := c.find(taxonomy.Taxa, ref); taxon != nil {
			ref.ID = cmp.Or(ref.ID, taxon.ID)
		}
	}
	if cweTaxonomy.MatchString(string(name)) {
		return numbered(string(ref.ID))
	}
	return mentioned(string(ref.ID))
}

// cwesIn reads tags (CodeQL, Semgrep, bandit) and "cwe" properties (Snyk).
func cwesIn(bag properties) []scoring.CWE {
	var cwes []scoring.CWE
	for key, value := range bag {
		read := mentioned
		if cweProperty.MatchString(key) {
			read = numbered
		} else if !strings.EqualFold(key, "tags") {
			continue
		}
		var decoded any
		_ = json.Unmarshal(value, &decoded) // It is part of a valid document.
		for _, text := range words(decoded) {
			cwes = append(cwes, read(text)...)
		}
	}
	return cwes
}

// words reads a word, an object with an id, or lists of either to any depth.
func words(value any) (texts []string) {
	switch value := value.(type) {
	case string, float64:
		return []string{fmt.Sprint(value)}
	case []any:
		for _, item := range value {
			texts = append(texts, words(item)...)
		}
	case map[string]any:
		for key, member := range value {
			if strings.EqualFold(key, "id") || cweProperty.MatchString(key) {
				texts = append(texts, words(member)...)
			}
		}
	}
	return texts
}

// mentioned returns the weaknesses that text names with the letters CWE.
func mentioned(text string) []scoring.CWE {
	var cwes []scoring.CWE
	for _, match := range cweMention.FindAllStringSubmatch(text, -1) {
		n, _ := strconv.Atoi(match[1])
		cwes = append(cwes, scoring.CWE(n))
	}
	return cwes
}

// numbered is for text known to name a weakness, where a bare number will do.
func numbered(text string) []scoring.CWE {
	if text = strings.TrimSpace(text); strings.Trim(text, "0123456789,; ") == "" {
		text = strings.NewReplacer(", ", " cwe-", "; ", " cwe-", ",", " cwe-", ";", " cwe-").Replace(text)
	}
	return mentioned("cwe-" + text)
}
