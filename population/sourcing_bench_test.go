package population_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/git/gittest"
	"github.com/assaybench/assay/population"
)

// BenchmarkSourcing sources and draws for one fix at the end of a long history. One
// commit in a hundred changes the fix's file, all of whose past must be followed.
func BenchmarkSourcing(b *testing.B) {
	for _, commits := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("commits=", commits), func(b *testing.B) {
			w := newWorld(b)
			w.policy = population.DefaultDrawPolicy()
			repo := w.repository("shop")
			const batch = 5000
			for start := 0; start < commits; start += batch {
				changes := make([]gittest.Change, batch)
				for i := range changes {
					n := start + i
					path := fmt.Sprintf("pkg%d/module%d.py", n%20, n/20%25)
					if n%100 == 0 {
						path = "app.py"
					}
					changes[i] = gittest.Change{Message: "Change", Files: files{path: strings.Replace(twoFunctions, "return 1", fmt.Sprint("return ", n), 1)}}
				}
				repo.Commits(changes...)
			}
			advisory := traversal("A", "shop", repo.Commit("Fix", files{"app.py": confined}))
			for b.Loop() {
				w.forget()
				if p := w.draft(advisory); len(p.Ordinary) != w.policy.OrdinaryPerPositive {
					b.Fatalf("drew %d pushes: %v", len(p.Ordinary), fates(p))
				}
			}
		})
	}
}
