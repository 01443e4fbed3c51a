package population

import (
	"context"
	"crypto/sha256"
)

// A parseCache parses each text once. Following a file through its history
// meets each revision twice for every fix in it. It serves one goroutine.
type parseCache struct {
	parser   Parser
	outlines map[parsedText]keptOutline
	// size is that of the texts whose outlines are held. An outline is a fraction of it.
	size int
}

type parsedText struct {
	language Language
	sum      [sha256.Size]byte
}

// A keptOutline lacks [Outline.Tokens], which holds on to the whole text.
type keptOutline struct {
	Outline
	spells bool
}

// maxCachedSource is small since a text is mostly met again soon, and fresh memory costs as much as parsing it again.
const maxCachedSource = 8 << 20

func newParseCache(parser Parser) *parseCache {
	return &parseCache{parser: parser, outlines: map[parsedText]keptOutline{}}
}

func (c *parseCache) Parse(ctx context.Context, language Language, source []byte) (Outline, error) {
	key := parsedText{language, sha256.Sum256(source)}
	if kept, ok := c.outlines[key]; ok {
		if kept.spells {
			kept.Tokens = func(ctx context.Context, wanted []Span) ([]Token, error) {
				again, err := c.parser.Parse(ctx, language, source)
				if err != nil {
					return nil, err
				}
				return again.Tokens(ctx, wanted)
			}
		}
		return kept.Outline, nil
	}
	outline, err := c.parser.Parse(ctx, language, source)
	if err != nil {
		return Outline{}, err
	}
	if c.size += len(source); c.size > maxCachedSource {
		clear(c.outlines)
		c.size = len(source)
	}
	kept := keptOutline{outline, outline.Tokens != nil}
	kept.Tokens = nil
	c.outlines[key] = kept
	return outline, nil
}
