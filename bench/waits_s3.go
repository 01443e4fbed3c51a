package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/assaybench/assay/internal/testing/testenv"
)

// measureS3 keeps a store in SeaweedFS, behind a proxy that counts requests and makes the server seem far away.
func measureS3(ctx context.Context, r *run, s session) error {
	const distance = 30 * time.Millisecond
	weed, err := exec.LookPath("weed")
	if err != nil {
		r.NotMeasured["s3"] = "it needs SeaweedFS's weed on PATH, which .ci/tools installs"
		return nil //nolint:nilerr // It is reported as not measured.
	}
	d, err := r.generatedDraft(ctx, 20, trivialArm)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "weed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, stop, err := testenv.StartSeaweed(ctx, weed, dir)
	if err != nil {
		return err
	}
	defer stop()
	target, err := url.Parse(server.Endpoint)
	if err != nil {
		return err
	}
	var requests atomic.Int64
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		requests.Add(1)
		time.Sleep(distance)
		forward.ServeHTTP(w, request)
	}))
	defer proxy.Close()
	server.Endpoint = proxy.URL
	s.store, s.env = "s3://"+server.Bucket+"/bench", server.Env(server.Owner)

	record := func(name string, a answer) {
		r.figure("s3_"+name+"_requests", float64(requests.Swap(0)))
		r.figure("s3_"+name+"_s", a.wall.Seconds())
	}
	first, err := s.try(ctx, d)
	if err != nil {
		return err
	}
	r.figure("s3_cases", float64(first.cases()))
	record("first_try", first)
	idle, err := s.try(ctx, d)
	if err != nil {
		return err
	}
	record("idle_try", idle)
	verified, err := s.verify(ctx, first.Result)
	record("verify", verified)
	return err
}
