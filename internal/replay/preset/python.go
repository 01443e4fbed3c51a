package preset

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/scoring"
)

// pythonRules serves both tools, since ruff's S rules keep bandit's numbers. A rule has
// a family only if it flags the operation at fault, so those about imports (4xx) have none.
var pythonRules = table{
	"code-injection":    {"102", "307", "612"},
	"command-injection": {"601", "602", "603", "604", "605", "606", "609"},
	"deserialization":   {"301", "302", "506", "614"},
	"hardcoded-secret":  {"105", "106", "107"},
	"path-traversal":    {"202"},
	"race-condition":    {"306"},
	"sql-injection":     {"608", "610", "611"},
	"ssrf":              {"310"},
	"tls-verification":  {"323", "501"},
	"weak-cipher":       {"304", "305", "502", "503", "504", "505", "509"},
	"weak-hash":         {"303", "324"},
	"weak-randomness":   {"311"},
	"xss":               {"308", "701", "702", "703", "704"},
	"xxe":               {"313", "314", "315", "316", "317", "318", "319", "320"},
	"": {
		"101", "103", "104", "108", "110", "112", "113", "201", "312", "321",
		"401", "402", "403", "404", "405", "406", "407", "408", "409", "410", "411", "412", "413", "415",
		"507", "508", "607", "613", "615",
	},
}

const pythonCanary = "def run(text):\n    return eval(text)\n"

var bandit = Preset{
	Install:   "pip install bandit",
	Ecosystem: scoring.Python,
	Args:      []string{"--quiet", "--format", "json", "--ignore-nosec", "--number", "0", "--", "{changed}"},
	Rules:     pythonRules.rules("B"),
	Canary:    pythonCanary, CanaryExtension: ".py", CanaryRule: "B307",
	Prepare: prepareBandit,
	Read:    readBandit,
}

var ruff = Preset{
	Install:   "pip install ruff",
	Ecosystem: scoring.Python,
	// Without E902 a file that is not UTF-8 is passed over in silence.
	// Syntax newer than the target version would count as a syntax error.
	Args: []string{
		"check", "--isolated", "--no-cache", "--no-fix", "--ignore-noqa", "--select", "S,E902",
		"--target-version", "py314", "--output-format", "json", "--", "{changed}",
	},
	Rules:  pythonRules.rules("S"),
	Canary: pythonCanary, CanaryExtension: ".py", CanaryRule: "S307",
	Prepare: func(process.Tool) (Setup, error) { return Setup{}, nil },
	Read:    readRuff,
}

// prepareBandit finds bandit's own code, and any other package that adds checks to it.
func prepareBandit(tool process.Tool) (Setup, error) {
	var setup Setup
	for _, info := range tool.Packages() {
		points, _ := os.ReadFile(filepath.Join(info, "entry_points.txt"))
		name := strings.TrimSuffix(filepath.Base(info), ".dist-info")
		switch {
		case strings.HasPrefix(name, "bandit-"):
			if code := process.Resolve(filepath.Join(filepath.Dir(info), "bandit")); code != "" {
				setup.Code = append(setup.Code, code)
			}
		case strings.Contains(string(points), "[bandit.plugins]") || strings.Contains(string(points), "[bandit.blacklists]"):
			setup.Versions = append(setup.Versions, name)
		}
	}
	return setup, nil
}

func readBandit(stdout []byte, root string) (Output, error) {
	var report struct {
		Errors  []struct{ Filename, Reason string }
		Metrics map[string]json.RawMessage
		Results []struct {
			Filename string
			Rule     string                   `json:"test_id"`
			Text     string                   `json:"issue_text"`
			Line     int                      `json:"line_number"`
			Lines    []int                    `json:"line_range"`
			CWE      struct{ ID scoring.CWE } `json:"issue_cwe"`
		}
	}
	if err := json.Unmarshal(stdout, &report); err != nil {
		return Output{}, err
	}
	if report.Metrics == nil || report.Results == nil {
		return Output{}, errors.New("it has no metrics or no results")
	}
	output := Output{Skipped: map[string]string{}}
	for name := range report.Metrics {
		output.Read = append(output.Read, relative(root, name))
	}
	for _, problem := range report.Errors {
		output.Skipped[relative(root, problem.Filename)] = problem.Reason
	}
	for _, result := range report.Results {
		finding := scoring.Finding{
			Rule: result.Rule, Path: relative(root, result.Filename), Message: result.Text,
			Line: result.Line, EndLine: slices.Max(append(result.Lines, result.Line)),
		}
		if result.CWE.ID > 0 {
			finding.CWEs = []scoring.CWE{result.CWE.ID}
		}
		output.Findings = append(output.Findings, finding)
	}
	return output, nil
}

func readRuff(stdout []byte, root string) (Output, error) {
	var results []struct {
		Code, Filename, Message string
		Start                   struct{ Row int } `json:"location"`
		End                     struct{ Row int } `json:"end_location"`
	}
	if err := json.Unmarshal(stdout, &results); err != nil {
		return Output{}, err
	}
	output := Output{Skipped: map[string]string{}}
	for _, result := range results {
		path := relative(root, result.Filename)
		// Older versions give a syntax error no code, or E999.
		if !slices.Contains([]string{"", "invalid-syntax", "io-error", "panic", "E902", "E999"}, result.Code) {
			output.Findings = append(output.Findings, scoring.Finding{
				Rule: result.Code, Path: path, Line: result.Start.Row, EndLine: result.End.Row, Message: result.Message,
			})
		} else if _, known := output.Skipped[path]; !known {
			output.Skipped[path] = result.Message
		}
	}
	return output, nil
}
