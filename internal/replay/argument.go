package replay

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/process"
)

// An argument is text, followed by an absolute path if it names one of the user's files.
// The command runs in the workspace, where a relative path would name the repository's.
type argument struct{ text, path string }

var interpreterName = regexp.MustCompile(`^(python|pypy|node|ruby|perl|php|lua|(ba|da|z|k)?sh)[0-9.]*$`)

func isInterpreter(program string) bool { return interpreterName.MatchString(filepath.Base(program)) }

func literals(words []string) []argument {
	args := make([]argument, len(words))
	for i, word := range words {
		args[i].text = word
	}
	return args
}

// arguments returns the words after a command's program. Which of them name files
// is settled here once, so a file that the arm creates later never joins its identity.
func (a *Arm) arguments(command []string) []argument {
	if len(command) == 0 {
		return nil
	}
	args := literals(command[1:])
	expectScript := isInterpreter(command[0])
	for i, arg := range args {
		option, value := "", arg.text
		if strings.HasPrefix(value, "-") {
			expectScript = expectScript && !slices.Contains([]string{"-m", "-c", "-e"}, value)
			option, value, _ = strings.Cut(value, "=")
			option += "="
		}
		isScript := expectScript && option == ""
		expectScript = expectScript && !isScript
		if a.namesFile(value, isScript) {
			args[i] = argument{text: option, path: a.abs(value)}
		}
	}
	return args
}

func (a *Arm) namesFile(word string, isScript bool) bool {
	path := a.abs(word)
	info, err := os.Stat(path)
	if word == "" || err != nil || process.Within(path, "/proc") || process.Within(path, "/dev") && !process.Within(path, "/dev/shm") {
		return false
	}
	if info.IsDir() && (process.Shared(path) || !filepath.IsAbs(word) && process.Within(a.baseDir, path)) {
		return false // "." is the workspace.
	}
	// A bare word is more likely a subcommand.
	meant := isScript || strings.ContainsAny(word, "/.") || slices.ContainsFunc(a.spec.Files, func(f string) bool { return a.abs(f) == path })
	return meant && (info.IsDir() || info.Mode().IsRegular())
}

// isCode reports an argument such as a script for "sh -c", whose braces are its own.
func (a argument) isCode() bool { return strings.ContainsAny(a.text, " \t\n") }

// expand returns the words of a command line. "{changed}" alone becomes one word
// for each file, and "{directories}" one for each directory that holds any.
func expand(program string, args []argument, changed []string, placeholders *strings.Replacer) []string {
	words := []string{program}
	for _, arg := range args {
		switch {
		case arg.isCode():
			words = append(words, arg.text+arg.path)
		case arg.text == "{changed}":
			for _, path := range changed {
				words = append(words, "./"+path) // No name can pass for an option.
			}
		case arg.text == "{directories}":
			var dirs []string
			for _, path := range changed {
				dirs = append(dirs, "./"+filepath.Dir(path))
			}
			words = append(words, sorted(dirs)...)
		default:
			words = append(words, placeholders.Replace(arg.text)+arg.path)
		}
	}
	return words
}
