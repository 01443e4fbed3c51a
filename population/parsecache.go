package population

import (
	"context"
	"crypto/sha256"
)

// A parseCache parses each text once. Following a file through its history
// meets each revision twice for every fix in it. It serves one goroutine.
type parseCache struct {
	parser   Parser
	outlines map[parsedText]Outline
	// size is that of the texts whose outlines are held. An outline is a fraction of it.
	size int
}

type parsedText struct {
	language Language
	sum      [sha256.Size]byte
}

const maxCachedSource = 256 << 20

func newParseCache(parser Parser) *parseCache {
	return &parseCache{parser: parser, outlines: map[parsedText]Outline{}}
}

func (c *parseCache) Parse(ctx context.Context, language Language, source []byte) (Outline, error) {
	key := parsedText{language, sha256.Sum256(source)}
	if outline, ok := c.outlines[key]; ok {
		return outline, nil
	}
	outline, err := c.parser.Parse(ctx, language, source)
	if err != nil {
		return Outline{}, err
	}
	if c.size += len(source); c.size > maxCachedSource {
		clear(c.outlines)
		c.size = len(source)
	}
	c.outlines[key] = outline
	return outline, nil
}
