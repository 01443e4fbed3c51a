package main

import (
	"os"
	"regexp"
	"strings"

	"github.com/assaybench/assay/internal/custody"
)

// A place is where a command was told to work, which the next one must be told too.
type place struct {
	// flags are those that the environment does not supply.
	flags  string
	packet bool
}

func (a *app) place() place {
	p := place{packet: custody.IsPacket(a.storeURL)}
	if a.storeURL != envOr("ASSAY_STORE", ".assay") {
		p.flags += " --store " + shellWord(a.storeURL)
	}
	if a.mirrors != os.Getenv("ASSAY_MIRRORS") {
		p.flags += " --mirrors " + shellWord(a.mirrors)
	}
	return p
}

// keyFlags is for a next step that the same person takes, with the same keys.
func (a *app) keyFlags() (flags string) {
	if a.key != os.Getenv("ASSAY_KEY") {
		flags += " --key " + shellWord(a.key)
	}
	if a.identity != os.Getenv("ASSAY_IDENTITY") {
		flags += " --identity " + shellWord(a.identity)
	}
	return flags
}

// A command in a hint runs up to a comma, a semicolon or the end.
var hinted = regexp.MustCompile(`\bassay [a-z]('[^']*'|[^,;])*`)

// complete adds the place to each command in a hint.
func (p place) complete(hint string) string {
	return hinted.ReplaceAllStringFunc(hint, func(command string) string {
		if strings.Contains(command, " --store ") || strings.HasPrefix(command, "assay demo") {
			return command
		}
		return command + p.flags
	})
}

// next prints the step that follows. In a packet, that is only the reviewer's part of it.
func (p page) next(step string) {
	if p.place.packet && step != "" {
		const send = "assay review send NAME FILE --key KEY"
		if step, _, _ = strings.Cut(step, custody.ByPacket); strings.Contains(step, "assay review ") {
			step = custodians.ReplaceAllString(step, "") + ", and at the end " + send
		} else {
			step = send + ", and give that file to the custodian"
		}
	}
	if step != "" {
		p.line("Next: %s", p.place.complete(step))
	}
}

var custodians = regexp.MustCompile(`, (then )?assay (population|result) [^,]*`)

var plainWord = regexp.MustCompile(`^[\w@%+=:./-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
