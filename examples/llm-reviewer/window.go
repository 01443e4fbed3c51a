//go:build cgo

package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"github.com/assaybench/assay"
)

// smallestWindow is assumed of a model whose context window is not given.
const smallestWindow = 2048

// piece matches a word, a number, a run of signs or a run of blanks. Tokenizers split text about so, and then further.
var piece = regexp.MustCompile(`[^\pL\pN\n]?\pL+|\pN+| ?[^\s\pL\pN]+\n*|\s+`)

// checkWhole refuses an answer to a prompt that was too long for the model. Some servers,
// such as Ollama, cut it without a word, and only their count of its tokens shows that.
// window is the model's context in tokens, or zero if that is not known.
func checkWhole(prompt string, used *usage, window uint32) error {
	pieces := uint32(len(piece.FindAllStringIndex(prompt, -1)))
	if used == nil || used.PromptTokens == 0 {
		if 2*pieces > cmp.Or(window, smallestWindow) {
			return errors.New("the endpoint reports no usage, and the prompt may be too long for it; set LLM_CONTEXT_TOKENS if it is not")
		}
		return nil
	}
	read, total := used.PromptTokens, used.PromptTokens+used.CompletionTokens
	doubled := 2 * (read - read%8) // Ollama keeps half of the window, and a few tokens more.
	full, halved := total >= window, doubled == window
	if window == 0 {
		full, halved = isWindowSize(read) || isWindowSize(total), isWindowSize(doubled)
	}
	if full || halved && read < pieces || read < pieces*2/3 {
		return fmt.Errorf("%w: the endpoint seems to have cut the prompt, of which it read %d tokens; give the model a larger context, and set LLM_CONTEXT_TOKENS to that",
			assay.ErrModel, read)
	}
	return nil
}

func isWindowSize(tokens uint32) bool { return tokens >= smallestWindow && tokens&(tokens-1) == 0 }
