package proof_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/assaybench/assay/population/proof"
)

func ExampleProve() {
	dir, err := os.MkdirTemp("", "greeter-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	// A script that expands its argument, and the fix.
	history := exec.Command("sh", "-ec", `git init -q
		commit() { git add . && git -c user.name=synthetic -c user.email=synthetic@example.invalid commit -qm "$1"; }
		echo 'eval echo hello "$1"' > greet.sh; commit Add
		echo 'echo hello "$1"' > greet.sh; commit Fix`)
	history.Dir, history.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	if err := history.Run(); err != nil {
		fmt.Println(err)
		return
	}

	fix := proof.Fix{Repository: "example.invalid/synthetic/greeter", Dir: dir, Commit: "HEAD"}
	// The marker is printed only if the script expands the variable's name.
	result, err := proof.Prove(context.Background(), fix, proof.Check{Command: []string{"sh", "greet.sh", "$ASSAY_MARKER"}})
	fmt.Println(result.Demonstrated(), err)
	// Output: true <nil>
}

func ExampleStaticEvaluator_Evaluate() {
	evaluator := proof.StaticEvaluator{RequiredAdded: []string{"confine(path)"}, RequiredRemoved: []string{"open(path, "}}
	for _, name := range []string{"reference", "decoy"} {
		diff, err := os.ReadFile("testdata/outputpath/" + name + ".patch")
		if err != nil {
			log.Fatal(err)
		}
		evaluation, err := evaluator.Evaluate(diff)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s\n", name, evaluation)
	}
	// Output:
	// reference: 1/1 added, 1/1 removed: accepted
	// decoy: 1/1 added, 0/1 removed: rejected
}
