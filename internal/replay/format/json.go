package format

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// Fields says, in jq's language, where a tool's JSON has each thing.
type Fields struct {
	// Combine starts from the list of the output's documents, and gives those that take their place.
	Combine string `toml:"combine" json:"combine,omitempty"`
	// These start from each document.
	Findings     string `toml:"findings" json:"findings"`
	Failure      string `toml:"failure" json:"failure,omitempty"`
	ModelFailure string `toml:"model_failure" json:"model_failure,omitempty"`
	Read         string `toml:"read" json:"read,omitempty"`
	Skipped      string `toml:"skipped" json:"skipped,omitempty"`
	Stages       string `toml:"stages" json:"stages,omitempty"`
	Cost         string `toml:"cost" json:"cost,omitempty"`
	// These start from each finding.
	Path     string `toml:"path" json:"path"`
	Line     string `toml:"line" json:"line"`
	EndLine  string `toml:"end_line" json:"end_line,omitempty"`
	Rule     string `toml:"rule" json:"rule,omitempty"`
	Message  string `toml:"message" json:"message,omitempty"`
	CWE      string `toml:"cwe" json:"cwe,omitempty"`
	Category string `toml:"category" json:"category,omitempty"`
}

// maxValues bounds what one query gives, since a query can go on for ever.
const maxValues = 1 << 20

// A query is one of the Fields. It gives nothing if that is not set.
type query struct {
	name string
	code *gojq.Code
}

type jsonReader struct {
	combine, modelFailure                             query
	findings, failure, read, skipped, stages, cost    query
	path, line, endLine, rule, message, cwe, category query
}

// JSON returns the Reader of one or more JSON documents.
func JSON(f Fields) (Reader, error) {
	if f.Findings == "" || f.Path == "" || f.Line == "" {
		return nil, errors.New(`[json] needs findings, path and line, as in findings = ".results[]"`)
	}
	var problem error
	compile := func(name, text string) query {
		q := query{name: "json." + name}
		if text == "" {
			return q
		}
		parsed, err := gojq.Parse(text)
		if err == nil {
			q.code, err = gojq.Compile(parsed)
		}
		if err != nil && problem == nil {
			problem = fmt.Errorf(`%s: %q is not a jq query such as ".results[]" or ".start.line": %w`, q.name, text, err)
		}
		return q
	}
	r := jsonReader{
		compile("combine", f.Combine), compile("model_failure", f.ModelFailure),
		compile("findings", f.Findings), compile("failure", f.Failure), compile("read", f.Read), compile("skipped", f.Skipped),
		compile("stages", f.Stages), compile("cost", f.Cost),
		compile("path", f.Path), compile("line", f.Line), compile("end_line", f.EndLine), compile("rule", f.Rule),
		compile("message", f.Message), compile("cwe", f.CWE), compile("category", f.Category),
	}
	return r.parse, problem
}

// A picker runs queries, and keeps the first error.
type picker struct {
	ctx context.Context
	err error
}

// all returns a query's values, with a list standing for its members.
func (p *picker) all(q query, in any) (values []any) {
	if q.code == nil {
		return nil
	}
	for results := q.code.RunWithContext(p.ctx, in); len(values) <= maxValues; {
		value, more := results.Next()
		if !more {
			return values
		}
		switch value := value.(type) {
		case error:
			p.err = cmp.Or(p.err, fmt.Errorf("%s: %w", q.name, value))
			return nil
		case []any:
			values = append(values, value...)
		default:
			values = append(values, value)
		}
	}
	p.err = cmp.Or(p.err, fmt.Errorf("%s gives more than %d values", q.name, maxValues))
	return nil
}

// texts is all, as text, less what is null, false or empty.
func (p *picker) texts(q query, in any) (texts []string) {
	for _, value := range p.all(q, in) {
		text, isText := value.(string)
		if !isText && value != nil && value != false {
			encoded, _ := gojq.Marshal(value)
			text = string(encoded)
		}
		if text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

func (p *picker) text(q query, in any) string { return cmp.Or(p.texts(q, in)...) }

func (r jsonReader) parse(ctx context.Context, raw Raw) (report Report, _ error) {
	documents, err := decodeAll(raw.Report)
	if err != nil {
		return report, err
	}
	if len(documents) == 0 {
		return report, errors.New("not JSON: it is empty")
	}
	p, priced := &picker{ctx: ctx}, r.cost.code == nil
	if r.combine.code != nil {
		if documents = p.all(r.combine, documents); len(documents) == 0 {
			return report, cmp.Or(p.err, errors.New("json.combine gives no document"))
		}
	}
	var failure, modelFailure string
	for _, document := range documents {
		for _, text := range p.texts(r.cost, document) {
			if amount, err := strconv.ParseFloat(text, 64); err == nil && amount >= 0 && amount < 1e9 {
				report.Cost, priced = report.Cost+manifest.Cost(math.Round(amount*1e6)), true
			}
		}
		failure, modelFailure = cmp.Or(failure, p.text(r.failure, document)), cmp.Or(modelFailure, p.text(r.modelFailure, document))
	}
	if failure != "" {
		return report, fmt.Errorf("%w: %s", ErrUnfinished, failure)
	}
	if modelFailure != "" {
		return report, fmt.Errorf("%w: %s", ErrModel, modelFailure)
	}
	var firstUnparsed error
	for _, document := range documents {
		report.Stages = append(report.Stages, p.texts(r.stages, document)...)
		for _, path := range p.texts(r.read, document) {
			report.Read = append(report.Read, raw.Relative(path))
		}
		for _, path := range p.texts(r.skipped, document) {
			report.Skip(raw.Relative(path), "its report lists it as skipped")
		}
		for _, item := range p.all(r.findings, document) {
			if finding, err := r.finding(ctx, raw, item); err == nil {
				report.Findings = append(report.Findings, finding)
			} else {
				report.Unparsed, firstUnparsed = report.Unparsed+1, cmp.Or(firstUnparsed, err)
			}
		}
	}
	switch {
	case p.err != nil:
		return report, p.err
	case len(report.Findings) == 0 && firstUnparsed != nil:
		return report, firstUnparsed
	case !priced:
		return report, errors.New("json.cost gives no amount")
	}
	return report, nil
}

func (r jsonReader) finding(ctx context.Context, raw Raw, item any) (scoring.Finding, error) {
	if item == nil {
		return scoring.Finding{}, errors.New("json.findings gives null, where a list or a finding was expected")
	}
	p := &picker{ctx: ctx}
	path, category := p.text(r.path, item), p.text(r.category, item)
	first, last, _ := strings.Cut(p.text(r.line, item), "-")
	finding := scoring.Finding{
		Rule: cmp.Or(p.text(r.rule, item), category), Path: raw.Relative(path), Message: p.text(r.message, item), Family: familyOf(category),
	}
	finding.Line, _ = strconv.Atoi(strings.TrimSpace(first))
	finding.EndLine, _ = strconv.Atoi(strings.TrimSpace(cmp.Or(p.text(r.endLine, item), last)))
	for _, text := range p.texts(r.cwe, item) {
		finding.CWEs = append(finding.CWEs, CWEsIn("CWE-"+text)...) // It may be a bare number.
	}
	switch {
	case p.err != nil:
		return finding, p.err
	case path == "":
		return finding, errors.New("json.path gives no path for a finding")
	case finding.Line < 1:
		return finding, errors.New("json.line gives no line, counted from 1, for a finding")
	}
	return finding, nil
}

func decodeAll(data []byte) (documents []any, _ error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var document any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("not JSON: %w", err)
		}
		documents = append(documents, document)
	}
}
