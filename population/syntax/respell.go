package syntax

import (
	"bytes"
	"context"
	"errors"
	"regexp"

	"github.com/assaybench/assay/population"
)

// A respelling finds valid syntax that a grammar rejects. Its pattern's first group gives way to an older word, which is no longer.
type respelling struct {
	pattern *regexp.Regexp
	older   string
}

// errNothingRespelt spares a grammar the text that it has already read.
var errNothingRespelt = errors.New("nothing was respelt")

// respelt reads source as if it had been written in older syntax. Every byte keeps its place.
func respelt(read grammar, respellings []respelling) grammar {
	return func(ctx context.Context, recent *recentTrees, source []byte) (population.Outline, error) {
		text := bytes.Clone(source)
		for _, r := range respellings {
			for _, at := range r.pattern.FindAllSubmatchIndex(source, -1) {
				blank(text[at[2]:at[3]])
				copy(text[at[2]:at[3]], r.older)
			}
		}
		if bytes.Equal(text, source) {
			return population.Outline{}, errNothingRespelt
		}
		return read(ctx, recent, text)
	}
}

func blank(text []byte) {
	for i := range text {
		text[i] = ' '
	}
}
