package s3store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

const (
	// transientPrefix is where the format keeps transient records, as "transient/<days>d/…".
	transientPrefix = "transient/"
	maxDays         = 36500
)

// SetRetention gives the bucket lifecycle rules that remove the store's transient
// records, with their noncurrent versions and delete markers, at most the given
// number of days after they were written. Each shorter period that records now
// in the store have gets a rule of its own; a longer one is an error. The rules
// back up [store.Store.Expire], which is exact but runs only when it is called.
//
// It replaces the lifecycle rules of an earlier call for the same address, and
// keeps all others. S3 can only replace a bucket's rules as a whole, so do not
// call it while someone else is changing them.
func SetRetention(ctx context.Context, address string, days int) error {
	if days < 1 || days > maxDays {
		return fmt.Errorf("a retention of %d days is not between 1 and %d", days, maxDays)
	}
	b, err := connect(ctx, address)
	if err == nil {
		err = b.findCredentials(ctx)
	}
	if err != nil {
		return err
	}
	periods, err := b.periods(ctx)
	if err != nil {
		return err
	}
	if n := len(periods); n > 0 && periods[n-1] > days {
		return fmt.Errorf("%s has transient records to be kept for %d days: ask for at least that many, not %d", address, periods[n-1], days)
	}
	existing, err := b.client.GetBucketLifecycleConfiguration(ctx, &s3.GetBucketLifecycleConfigurationInput{Bucket: &b.name})
	if code(err) == "NoSuchLifecycleConfiguration" {
		existing, err = &s3.GetBucketLifecycleConfigurationOutput{}, nil
	}
	if err != nil {
		return b.failure("reading the lifecycle rules for", "", err)
	}
	// An id holds at most 255 characters, and a prefix may be longer.
	ours := fmt.Sprintf("assay-%.6x-", sha256.Sum256([]byte(b.prefix)))
	rules := slices.DeleteFunc(existing.Rules, func(r types.LifecycleRule) bool { return strings.HasPrefix(aws.ToString(r.ID), ours) })
	rules = append(rules,
		b.expiryRule(ours+"transient", transientPrefix, days), b.markerRule(ours+"transient-markers", transientPrefix),
		b.expiryRule(ours+"probe", probePrefix, 1), b.markerRule(ours+"probe-markers", probePrefix))
	for _, period := range periods {
		if name := strconv.Itoa(period) + "d"; period < days {
			rules = append(rules, b.expiryRule(ours+name, transientPrefix+name+"/", period))
		}
	}
	_, err = b.client.PutBucketLifecycleConfiguration(ctx, &s3.PutBucketLifecycleConfigurationInput{
		Bucket:                             &b.name,
		LifecycleConfiguration:             &types.BucketLifecycleConfiguration{Rules: rules},
		TransitionDefaultMinimumObjectSize: existing.TransitionDefaultMinimumObjectSize,
	})
	if err != nil {
		return b.failure("writing the lifecycle rules for", "", err)
	}
	return nil
}

// periods returns the retention periods in use, in days, shortest first.
func (b *bucket) periods(ctx context.Context) ([]int, error) {
	files, err := b.List(ctx, transientPrefix)
	if err != nil {
		return nil, err
	}
	var periods []int
	for _, f := range files {
		var days int
		if _, err := fmt.Sscanf(f.Key, transientPrefix+"%dd/", &days); err == nil && days > 0 {
			periods = append(periods, days)
		}
	}
	slices.Sort(periods)
	return slices.Compact(periods), nil
}

func (b *bucket) expiryRule(id, prefix string, days int) types.LifecycleRule {
	return types.LifecycleRule{
		ID:                          &id,
		Status:                      types.ExpirationStatusEnabled,
		Filter:                      &types.LifecycleRuleFilter{Prefix: b.object(prefix)},
		Expiration:                  &types.LifecycleExpiration{Days: aws.Int32(int32(days))},
		NoncurrentVersionExpiration: &types.NoncurrentVersionExpiration{NoncurrentDays: aws.Int32(1)},
	}
}

// markerRule stands apart because S3 refuses a rule that expires both objects and delete markers.
func (b *bucket) markerRule(id, prefix string) types.LifecycleRule {
	return types.LifecycleRule{
		ID:         &id,
		Status:     types.ExpirationStatusEnabled,
		Filter:     &types.LifecycleRuleFilter{Prefix: b.object(prefix)},
		Expiration: &types.LifecycleExpiration{ExpiredObjectDeleteMarker: aws.Bool(true)},
	}
}
