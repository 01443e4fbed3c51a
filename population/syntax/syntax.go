// Package syntax outlines source in every language that Assay reads, mostly with
// tree-sitter. It is the only library package of Assay that needs cgo.
package syntax

import (
	"context"
	"errors"
	"fmt"

	"github.com/assaybench/assay/population"
)

// New returns a parser for every [population.Language].
func New() population.Parser { return parser{new(recentTrees)} }

type parser struct{ recent *recentTrees }

// A grammar is one way to outline source.
type grammar func(ctx context.Context, recent *recentTrees, source []byte) (population.Outline, error)

// grammars lists what to try for each language, in order. Each language's file adds its own.
var grammars = map[population.Language][]grammar{}

func (p parser) Parse(ctx context.Context, language population.Language, source []byte) (population.Outline, error) {
	var best population.Outline
	if grammars[language] == nil {
		return best, fmt.Errorf("no grammar for %q", language)
	}
	for i, read := range grammars[language] {
		outline, err := read(ctx, p.recent, source)
		if errors.Is(err, errNothingRespelt) {
			continue
		} else if err != nil {
			return population.Outline{}, err
		}
		if i == 0 || damage(outline) < damage(best) {
			best = outline
		}
		if damage(best) == 0 {
			break
		}
	}
	return best, nil
}

func damage(outline population.Outline) int {
	total := 0
	for _, span := range outline.Errors {
		total += 1 + span.End - span.Start
	}
	return total
}
