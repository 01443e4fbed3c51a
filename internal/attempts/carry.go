package attempts

import (
	"context"
	"strconv"

	"github.com/assaybench/assay/store"
)

// CarryLogs adds the job's raw output to a bundle, with the records of use that lead to it.
// A bundle has no marks, so those from sheets go under names too.
func (j Job) CarryLogs(ctx context.Context, bundle *store.BundleContents) error {
	snapshot, err := j.Read(ctx)
	if err != nil {
		return err
	}
	for session, records := range snapshot.usages {
		for number, record := range records {
			u, err := record.read(ctx, j.Store)
			if err != nil {
				return err
			}
			if u.Log == "" {
				continue
			}
			ref, err := store.Add(bundle.Unsaved, u)
			if err != nil {
				return err
			}
			bundle.Names[j.prefix()+session+"."+strconv.Itoa(number)+"."+usageName] = ref.Link()
			bundle.Transients = append(bundle.Transients, u.Log)
		}
	}
	return nil
}
