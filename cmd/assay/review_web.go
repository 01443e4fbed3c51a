package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/internal/config"
	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/internal/desk/web"
	"github.com/assaybench/assay/scoring"
)

type webFlags struct {
	wanted bool
	port   uint16
}

// add gives a command --web, which rules out each of the other flags named.
func (w *webFlags) add(command *cobra.Command, others ...string) {
	command.Flags().BoolVar(&w.wanted, "web", false, "review on a page served to your own browser")
	command.Flags().Uint16Var(&w.port, "port", 0, "`port` of loopback for --web (default: any free one)")
	for _, other := range others {
		command.MarkFlagsMutuallyExclusive("web", other)
	}
	command.PreRunE = func(*cobra.Command, []string) error {
		if w.port != 0 && !w.wanted {
			return errors.New("--port is for the page; add --web")
		}
		return nil
	}
}

func (a *app) serveFixes(ctx context.Context, s *session, name, gates string, site webFlags) error {
	bars, err := barsFor(name, gates)
	if err != nil {
		return err
	}
	settings, err := a.config()
	if err != nil {
		return err
	}
	opened, key, err := a.signingDesk(ctx, s, name)
	if err != nil {
		return err
	}
	goal, err := desk.GoalOf(ctx, s.store, name, settings.Identities)
	if err != nil {
		return err
	}
	if gates != "" {
		goal.Bars = bars
	}
	queue, err := web.Fixes(ctx, opened, name, key, goal)
	if err != nil {
		return err
	}
	return a.serve(ctx, queue, site)
}

func barsFor(name, registration string) ([]scoring.Bar, error) {
	if registration == "" {
		return nil, nil
	}
	// A reviewer may not have the arms, which LoadPlan would load.
	file, err := config.ReadPlan(registration)
	if err != nil {
		return nil, err
	}
	if file.Population != name {
		return nil, fmt.Errorf("%s is a registration for %q, not %q", registration, file.Population, name)
	}
	return file.Bars(registration)
}

func (a *app) servePushes(ctx context.Context, s *session, name string, site webFlags) error {
	opened, key, err := a.signingDesk(ctx, s, name)
	if err != nil {
		return err
	}
	queue, err := web.Pushes(ctx, s.engine, opened, name, key)
	if err != nil {
		return err
	}
	return a.serve(ctx, queue, site)
}

func (a *app) serveFindings(ctx context.Context, docket desk.Docket, site webFlags) error {
	key, err := a.signer()
	if err != nil {
		return err
	}
	queue, err := web.Findings(ctx, docket, key)
	if err != nil {
		return err
	}
	return a.serve(ctx, queue, site)
}

// serve starts no browser: the token would show in its arguments, which other users can read.
func (a *app) serve(ctx context.Context, queue web.Queue, site webFlags) error {
	server, err := web.Listen(queue, site.port)
	if err != nil {
		return fmt.Errorf("%w; choose another --port", err)
	}
	a.tell("Open this link, which works once. Ctrl-C closes the desk.")
	if err := emit(a, map[string]string{"url": server.URL()}, func(p page) { p.line("%s", server.URL()) }); err != nil {
		return err
	}
	signed, err := server.Serve(ctx)
	a.tell("The desk is closed, with %d signed.", signed)
	return err
}
