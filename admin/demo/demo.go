// Package demo is a throwaway qdesk with two incidents under way: a real engine, nodes and traffic, all in this
// process. Orders have failed for three causes, and the certified listener BILLING is down, so that a ledger grows.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/nats"
	"qdesk/backend/nats/engine"
)

//go:embed settings.yaml
var settingsText string

// Demo is a running demo. It reads none of the user's settings and touches none of their files.
type Demo struct {
	home   string
	engine *engine.Server
	core   *admin.Core

	stopTraffic context.CancelFunc
	traffic     sync.WaitGroup
}

// Start returns once the incident is there to see. The demo outlives ctx, until Close.
func Start(ctx context.Context, drivers []backend.Driver) (*Demo, error) {
	home, err := os.MkdirTemp("", "qdesk-demo-")
	if err != nil {
		return nil, fmt.Errorf("start the demo: %w", err)
	}
	d := &Demo{home: home, stopTraffic: func() {}}
	if err := d.start(ctx, drivers); err != nil {
		return nil, errors.Join(fmt.Errorf("start the demo: %w", err), d.Close())
	}
	return d, nil
}

func (d *Demo) start(ctx context.Context, drivers []backend.Driver) error {
	settings, err := config.Parse(strings.NewReader(settingsText), config.InHome(d.home), drivers)
	if err != nil {
		return err
	}
	local := &settings.Contexts[0]
	local.Connection = attachOnly{local.Connection, settings.EngineConfig()}
	if d.engine, err = engine.Start(settings.EngineConfig()); err != nil {
		return err
	}
	d.core = admin.New(admin.Options{Settings: settings, Actions: actions.Table(drivers), HostsNodes: true})
	for _, name := range slices.Sorted(maps.Keys(settings.Nodes)) {
		if _, err := d.core.HostNode(ctx, admin.LocalCaller(), name); err != nil {
			return err
		}
	}
	shop, err := openShop(ctx, d.core)
	if err != nil {
		return err
	}
	if err := shop.setScene(ctx); err != nil {
		return err
	}
	ctx, d.stopTraffic = context.WithCancel(context.WithoutCancel(ctx))
	d.traffic.Go(func() { shop.trade(ctx) })
	return nil
}

// Core returns the core to open a console on.
func (d *Demo) Core() *admin.Core { return d.core }

// Close stops everything and removes the demo's files.
func (d *Demo) Close() error {
	d.stopTraffic()
	d.traffic.Wait()
	var errs []error
	if d.core != nil {
		errs = append(errs, d.core.Close())
	}
	if d.engine != nil {
		errs = append(errs, d.engine.Close())
	}
	return errors.Join(append(errs, os.RemoveAll(d.home))...)
}

// attachOnly never starts a background engine, which a call that straggles in after Close would leave behind.
type attachOnly struct {
	backend.Settings
	config engine.Config
}

func (a attachOnly) Features() backend.Features { return backend.FeaturesOf(a.Settings) }

func (a attachOnly) Open(ctx context.Context, log *slog.Logger) (backend.Conn, error) {
	return nats.OpenLocal(ctx, a.config, false, log)
}
