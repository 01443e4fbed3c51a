package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/config"
	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/internal/desk/web"
	"github.com/assaybench/assay/scoring"
)

type webFlags struct {
	wanted   bool
	port     uint16
	unsigned string
}

// add gives a command --web, which rules out each of the other flags named.
func (w *webFlags) add(command *cobra.Command, others ...string) {
	command.Flags().BoolVar(&w.wanted, "web", false, "review on a page served to your own browser")
	command.Flags().Uint16Var(&w.port, "port", 0, "`port` of loopback for --web (default: the last one, or any free one)")
	command.Flags().StringVar(&w.unsigned, "unsigned", "", "`directory` in which --web keeps unsigned answers (default: assay/unsigned in your configuration directory)")
	for _, other := range others {
		command.MarkFlagsMutuallyExclusive("web", other)
	}
	command.PreRunE = func(*cobra.Command, []string) error {
		if w.port != 0 && !w.wanted {
			return errors.New("--port is for the page; add --web")
		}
		if w.unsigned != "" && !w.wanted {
			return errors.New("--unsigned is for the page; add --web")
		}
		return nil
	}
}

func (a *app) serveFixes(ctx context.Context, s *session, name, gates string, site webFlags) error {
	bars, err := barsFor(name, gates)
	if err != nil {
		return err
	}
	opened, brief, seat, err := a.seatAt(ctx, s, name, site)
	if err != nil {
		return err
	}
	if gates != "" {
		brief.Goal.Bars = bars
	}
	queue, err := web.Fixes(ctx, opened, brief, seat)
	if err != nil {
		return err
	}
	return a.serve(ctx, queue, site)
}

// seatAt opens a population for a page. It takes the seat first, so that a missing key costs no logged access.
func (a *app) seatAt(ctx context.Context, s *session, name string, site webFlags) (opened *assay.Desk, brief desk.Brief, seat web.Seat, err error) {
	if seat, err = a.seat(name, site); err != nil {
		return nil, brief, seat, err
	}
	if opened, err = s.engine.Desk(ctx, name); err != nil {
		return nil, brief, seat, err
	}
	brief, err = desk.BriefOf(ctx, s.store, name, seat.Identities)
	return opened, brief, seat, err
}

func (a *app) seat(name string, site webFlags) (web.Seat, error) {
	settings, err := a.config()
	if err != nil {
		return web.Seat{}, err
	}
	seat := web.Seat{Identities: settings.Identities, Mirrors: settings.Mirrors, Parser: settings.Parser, Unsigned: site.unsigned}
	if seat.Unsigned == "" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return seat, fmt.Errorf("%w; name a directory for unsigned answers with --unsigned", err)
		}
		seat.Unsigned = filepath.Join(dir, "assay", "unsigned")
	}
	if place := a.place(); place.packet {
		seat.Afterwards = place.complete("assay review send "+name+" FILE") + a.keyFlags()
	}
	seat.Key, err = a.signer()
	return seat, err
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
	opened, brief, seat, err := a.seatAt(ctx, s, name, site)
	if err != nil {
		return err
	}
	queue, err := web.Pushes(ctx, s.engine, opened, brief, seat)
	if err != nil {
		return err
	}
	return a.serve(ctx, queue, site)
}

func (a *app) serveFindings(ctx context.Context, docket desk.Docket, site webFlags) error {
	seat, err := a.seat(docket.Result.Population.Name, site)
	if err != nil {
		return err
	}
	queue, err := web.Findings(ctx, docket, seat)
	if err != nil {
		return err
	}
	return a.serve(ctx, queue, site)
}

// serve starts no browser: the token would show in its arguments, which other users can read.
func (a *app) serve(ctx context.Context, queue web.Queue, site webFlags) error {
	server, err := web.Listen(queue, site.port)
	if err != nil {
		return err
	}
	a.tell("Open this link, which works once. Ctrl-C closes the desk.")
	if err := emit(a, map[string]string{"url": server.URL()}, func(p page) { p.line("%s", server.URL()) }); err != nil {
		return err
	}
	tally, err := server.Serve(ctx)
	a.tell("The desk is closed, with %d signed.", tally.Signed)
	if tally.Waiting > 0 {
		a.tell("Still to read: %d.", tally.Waiting)
	}
	if tally.Unsigned > 0 {
		a.tell("Unsigned answers are kept for %d. Run the command again to sign them.", tally.Unsigned)
	}
	return err
}
