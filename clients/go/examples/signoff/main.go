// Signoff is a Turnwire worker made from the generated stubs alone. It asks an approver about each
// request, and then hands it to the next agent, if any.
//
//	TURNWIRE_TOKEN=... go run ./examples/signoff -agent signoff -next reviewer
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
)

func main() {
	agent := flag.String("agent", "signoff", "the agent whose turns to run")
	next := flag.String("next", "", "the agent to delegate to once approved")
	flag.Parse()

	connection, err := dial()
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()

	stopping, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := newWorker(connection, *agent, signoff(connection, *next)).serve(stopping); err != nil {
		log.Fatal(err)
	}
}

// dial reads TURNWIRE_ADDRESS, TURNWIRE_TOKEN and, for TLS, TURNWIRE_TLS_CA.
func dial() (*grpc.ClientConn, error) {
	address := os.Getenv("TURNWIRE_ADDRESS")
	if address == "" {
		address = "127.0.0.1:7411"
	}
	transport := grpc.WithInsecure()
	if authority := os.Getenv("TURNWIRE_TLS_CA"); authority != "" {
		tls, err := credentials.NewClientTLSFromFile(authority, "")
		if err != nil {
			return nil, err
		}
		transport = grpc.WithTransportCredentials(tls)
	}
	return grpc.Dial(
		address,
		transport,
		grpc.WithPerRPCCredentials(bearer(os.Getenv("TURNWIRE_TOKEN"))),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(16<<20)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
		// The default delay grows to two minutes, which would outlast a lease.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: 3 * time.Second,
		}),
	)
}

type bearer string

func (token bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	if token == "" {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + string(token)}, nil
}

// A server on loopback has no TLS by default.
func (bearer) RequireTransportSecurity() bool { return false }
