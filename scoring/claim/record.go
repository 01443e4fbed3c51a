package claim

import "time"

// A Scanner is one program that a tool ran.
type Scanner struct {
	Name    Answer `toml:"name"`
	Version Answer `toml:"version"`
}

// A RunRecord says what ran, on what, what came out and what was left undone.
//
// Scanners, the model, the agent host, the prompt, the seeds, the verifier's
// outcome and the retest may be [NotApplicable]. The rest always apply.
type RunRecord struct {
	Tool        Answer `toml:"tool"`
	ToolVersion Answer `toml:"tool_version"`
	// Scanners holds one entry whose Name is [NotApplicable] if the tool ran none.
	Scanners []Scanner `toml:"scanners"`
	// ModelProvider decides whether a model ran. If one did, ModelVersion and Prompt apply.
	ModelProvider Answer `toml:"model_provider"`
	ModelVersion  Answer `toml:"model_version"`
	AgentHost     Answer `toml:"agent_host"`
	Prompt        Answer `toml:"prompt"`
	Configuration Answer `toml:"configuration"`
	Seeds         Answer `toml:"seeds"`

	TargetVersion Answer    `toml:"target_version"`
	Environment   Answer    `toml:"environment"`
	Mode          Answer    `toml:"mode"`
	Start         time.Time `toml:"start"`
	End           time.Time `toml:"end"`

	ExpectedLabels  Answer `toml:"expected_labels"`
	ObservedLabels  Answer `toml:"observed_labels"`
	VerifierOutcome Answer `toml:"verifier_outcome"`
	Report          Answer `toml:"report"`
	Retest          Answer `toml:"retest"`

	Limitations Answer `toml:"limitations"`
	// BlockedChecks is "none" if every check ran.
	BlockedChecks Answer `toml:"blocked_checks"`
}

// Missing lists the answers that apply and have not been given.
func (r RunRecord) Missing() []Gap {
	var g gaps
	g.require("tool", r.Tool, "the tool's name")
	g.require("tool_version", r.ToolVersion, "the tool's version")
	r.checkScanners(&g)
	r.checkModel(&g)
	g.requireOrSetAside("agent_host", r.AgentHost, "the program that hosted the agent")
	g.require("configuration", r.Configuration, "the configuration")
	g.requireOrSetAside("seeds", r.Seeds, "the random seeds")

	g.require("target_version", r.TargetVersion, "the target and its version")
	g.require("environment", r.Environment, "the environment")
	g.require("mode", r.Mode, "the mode of the run")
	r.checkTimes(&g)

	g.require("expected_labels", r.ExpectedLabels, "the labels that were expected")
	g.require("observed_labels", r.ObservedLabels, "the labels that were observed")
	g.requireOrSetAside("verifier_outcome", r.VerifierOutcome, "the verifier's outcome")
	g.require("report", r.Report, "the tool's report")
	g.requireOrSetAside("retest", r.Retest, "the outcome of the retest")

	g.require("limitations", r.Limitations, "the limitations; every run has some")
	g.requireOrNone("blocked_checks", r.BlockedChecks, "the checks that were blocked")
	return g
}

func (r RunRecord) checkScanners(g *gaps) {
	if len(r.Scanners) == 0 {
		g.add("scanners", `list each scanner with its version, or one whose name is "n/a: " and the reason`)
	}
	for i, scanner := range r.Scanners {
		g.requireOrSetAside(nth("scanners", i)+".name", scanner.Name, "the scanner's name")
		if scanner.Name.given() {
			g.require(nth("scanners", i)+".version", scanner.Version, "the scanner's version")
		}
	}
}

func (r RunRecord) checkModel(g *gaps) {
	if !r.ModelProvider.given() && !r.ModelVersion.given() && !r.Prompt.given() {
		g.requireOrSetAside("model_provider", r.ModelProvider, "the model's provider")
		return
	}
	g.require("model_provider", r.ModelProvider, "the model's provider, since a model ran")
	g.require("model_version", r.ModelVersion, "the model's version, since a model ran")
	g.require("prompt", r.Prompt, "the prompt, since a model ran")
}

func (r RunRecord) checkTimes(g *gaps) {
	if r.Start.IsZero() {
		g.add("start", "give the time at which the run started")
	}
	if r.End.IsZero() {
		g.add("end", "give the time at which the run ended")
	} else if r.End.Before(r.Start) {
		g.add("end", "the run ends before it starts")
	}
}
