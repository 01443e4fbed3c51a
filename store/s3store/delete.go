package s3store

import (
	"context"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/assaybench/assay/store"
)

// A version is a version of an object, or a delete marker.
type version struct {
	object, id     *string
	latest, marker bool
}

// Delete implements [store.Backend]. A plain delete would only hide the file of
// a versioned bucket, so it removes each version and delete marker by its id.
func (b *bucket) Delete(ctx context.Context, key string) error {
	defer b.waiting()()
	if err := b.mayWrite(ctx); err != nil {
		return b.failure("deleting", key, err)
	}
	return b.remove(ctx, key)
}

func (b *bucket) remove(ctx context.Context, key string) error {
	versions, err := b.versions(ctx, key)
	if status(err) == http.StatusNotImplemented {
		// A server that cannot list versions keeps none.
		versions, err = []version{{object: b.object(key)}}, nil
	}
	if err != nil {
		return b.failure("listing the versions of", key, err)
	}
	versions = slices.DeleteFunc(versions, func(v version) bool { return aws.ToString(v.object) != b.prefix+key })
	// The latest goes last, so that an interruption never brings an older one back.
	for _, latest := range []bool{false, true} {
		for _, v := range versions {
			if v.latest != latest {
				continue
			}
			_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: v.object, VersionId: v.id})
			if err != nil && code(err) != "NoSuchKey" && code(err) != "NoSuchVersion" {
				return b.failure("deleting", key, err)
			}
		}
	}
	return nil
}

// ListDeleted returns the files that a delete marker hides. [store.Store.Expire]
// asks for them, because their earlier versions still hold the bytes.
func (b *bucket) ListDeleted(ctx context.Context, prefix string) ([]store.File, error) {
	defer b.waiting()()
	versions, err := b.versions(ctx, prefix)
	if status(err) == http.StatusNotImplemented {
		return nil, nil
	}
	if err != nil {
		return nil, b.failure("listing the versions under", prefix, err)
	}
	var files []store.File
	for _, v := range versions {
		if key, ok := b.key(v.object); ok && v.marker && v.latest {
			files = append(files, store.File{Key: key})
		}
	}
	return sorted(files), nil
}

func (b *bucket) versions(ctx context.Context, prefix string) ([]version, error) {
	var versions []version
	request := &s3.ListObjectVersionsInput{Bucket: &b.name, Prefix: b.object(prefix)}
	for {
		page, err := b.client.ListObjectVersions(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, v := range page.Versions {
			versions = append(versions, version{object: v.Key, id: v.VersionId, latest: aws.ToBool(v.IsLatest)})
		}
		for _, v := range page.DeleteMarkers {
			versions = append(versions, version{object: v.Key, id: v.VersionId, latest: aws.ToBool(v.IsLatest), marker: true})
		}
		if !aws.ToBool(page.IsTruncated) {
			return versions, nil
		}
		key, id := aws.ToString(page.NextKeyMarker), aws.ToString(page.NextVersionIdMarker)
		if key == "" || (key == aws.ToString(request.KeyMarker) && id == aws.ToString(request.VersionIdMarker)) {
			return nil, errListingLost
		}
		request.KeyMarker, request.VersionIdMarker = page.NextKeyMarker, page.NextVersionIdMarker
	}
}
