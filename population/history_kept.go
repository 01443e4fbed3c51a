package population

import (
	"sync"

	"github.com/assaybench/assay/manifest"
)

// surveyed holds the histories that surveys have listed, until draws take them. A tip decides its history, so none goes stale.
var surveyed = struct {
	sync.Mutex
	histories map[copyTip]*history
	commits   int
}{histories: map[copyTip]*history{}}

type copyTip struct {
	mirrors    Mirrors
	repository manifest.RepositoryID
	tip        manifest.GitID
}

// maxSurveyedCommits take some 30 MiB.
const maxSurveyedCommits = 200_000

// leaveHistory spares the next to open this copy the listing of its history.
func (c *localCopy) leaveHistory() {
	if c.history == nil || len(c.history.commits) > maxSurveyedCommits {
		return
	}
	surveyed.Lock()
	defer surveyed.Unlock()
	if surveyed.commits += len(c.history.commits); surveyed.commits > maxSurveyedCommits {
		clear(surveyed.histories)
		surveyed.commits = len(c.history.commits)
	}
	surveyed.histories[copyTip{c.mirrors, c.repository.ID, c.repository.Tip}] = c.history
}

// takeHistory takes up what [localCopy.leaveHistory] left, if it is still there.
func (c *localCopy) takeHistory() {
	surveyed.Lock()
	defer surveyed.Unlock()
	key := copyTip{c.mirrors, c.repository.ID, c.repository.Tip}
	if c.history = surveyed.histories[key]; c.history != nil {
		delete(surveyed.histories, key)
		surveyed.commits -= len(c.history.commits)
	}
}
