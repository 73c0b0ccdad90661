package main

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"io"
	"log"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "turnwire/turnwirev1"
)

const (
	retryPause = 250 * time.Millisecond
	// How long a stopping worker keeps trying to give its turns back.
	stopGrace = 5 * time.Second
)

// A handler serves one turn and returns the reply. Its context ends when the turn is cancelled.
type handler func(context.Context, *pb.Grant) (string, error)

// A worker speaks the protocol of docs/protocol.md for one agent.
type worker struct {
	turns  pb.TurnServiceClient
	agent  string
	id     string
	handle handler

	running sync.WaitGroup
	mutex   sync.Mutex
	cancels map[string]context.CancelFunc // by turn id
}

func newWorker(connection *grpc.ClientConn, agent string, handle handler) *worker {
	return &worker{
		turns:   pb.NewTurnServiceClient(connection),
		agent:   agent,
		id:      newID(),
		handle:  handle,
		cancels: map[string]context.CancelFunc{},
	}
}

// serve runs turns until stopping ends or the server refuses the worker.
func (w *worker) serve(stopping context.Context) error {
	stopping, stop := context.WithCancel(stopping)
	// EndTurn must still get through after a stop has interrupted the handlers.
	ending, giveUp := context.WithCancel(context.Background())
	defer giveUp()

	err := retry(stopping, func() error { return w.attach(stopping, ending) })
	if stopping.Err() != nil {
		err = nil
	}
	stop()
	time.AfterFunc(stopGrace, giveUp)
	w.running.Wait()
	return err
}

// attach reads one Attach stream until it breaks. The turns outlive it.
func (w *worker) attach(stopping, ending context.Context) error {
	attached, detach := context.WithCancel(stopping)
	defer detach()
	stream, err := w.turns.Attach(attached, &pb.AttachRequest{
		Agent:    w.agent,
		WorkerId: w.id,
		TurnIds:  w.turnIDs(),
	})
	if err != nil {
		return err
	}
	for {
		response, err := stream.Recv()
		if err == io.EOF {
			return status.Error(codes.Unavailable, "the server ended the stream")
		}
		if err != nil {
			return err
		}
		switch event := response.Event.(type) {
		case *pb.AttachResponse_Lease:
			log.Printf("attached as %s", w.agent)
			go w.renew(attached, event.Lease.AsDuration()/3)
		case *pb.AttachResponse_Grant:
			w.start(stopping, ending, event.Grant)
		case *pb.AttachResponse_Cancelled:
			w.cancel(event.Cancelled.TurnId)
		}
	}
}

func (w *worker) renew(attached context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-attached.Done():
			return
		case <-ticker.C:
		}
		// A renewal that hangs must not hold up the next.
		call, done := context.WithTimeout(attached, interval)
		response, err := w.turns.RenewLeases(call, &pb.RenewLeasesRequest{WorkerId: w.id, Ids: w.turnIDs()})
		done()
		if err != nil && attached.Err() == nil {
			log.Printf("renewing leases: %v", err)
		}
		for _, id := range response.GetStaleIds() {
			w.cancel(id)
		}
	}
}

func (w *worker) start(stopping, ending context.Context, grant *pb.Grant) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	id := grant.Turn.Id
	if w.cancels[id] != nil {
		return
	}
	turn, cancel := context.WithCancel(stopping)
	w.cancels[id] = cancel
	w.running.Add(1)
	go func() {
		defer w.running.Done()
		defer cancel()
		w.run(stopping, ending, turn, grant)
		w.mutex.Lock()
		defer w.mutex.Unlock()
		delete(w.cancels, id)
	}()
}

func (w *worker) run(stopping, ending, turn context.Context, grant *pb.Grant) {
	reply, err := w.handle(turn, grant)
	end := &pb.EndTurnRequest{TurnToken: grant.TurnToken}
	switch {
	case err == nil:
		end.State, end.Body = pb.TurnState_TURN_STATE_COMPLETED, text(reply)
	case stopping.Err() != nil:
		end.State, end.Stopping = pb.TurnState_TURN_STATE_LOST, true
	case turn.Err() != nil:
		end.State = pb.TurnState_TURN_STATE_CANCELLED
	default:
		end.State, end.Error = pb.TurnState_TURN_STATE_FAILED, err.Error()
	}
	_, err = call(ending, w.turns.EndTurn, end)
	if code := status.Code(err); code == codes.ResourceExhausted || code == codes.InvalidArgument {
		// The reply was refused. Left open, the turn would be lost and run again to no purpose.
		_, err = call(ending, w.turns.EndTurn, &pb.EndTurnRequest{
			TurnToken: grant.TurnToken,
			State:     pb.TurnState_TURN_STATE_FAILED,
			Error:     fmt.Sprintf("the reply was refused: %v", err),
		})
	}
	if err != nil {
		log.Printf("ending turn %s: %v", grant.Turn.Id, err)
	}
}

func (w *worker) cancel(turnID string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if cancel := w.cancels[turnID]; cancel != nil {
		cancel()
	}
}

func (w *worker) turnIDs() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	ids := make([]string, 0, len(w.cancels))
	for id := range w.cancels {
		ids = append(ids, id)
	}
	return ids
}

// call makes a unary call, again while the server is unavailable. The request must be safe to
// repeat: a read, or one with a key or a request id.
func call[Request, Response any](
	ctx context.Context,
	method func(context.Context, Request, ...grpc.CallOption) (Response, error),
	request Request,
) (response Response, err error) {
	err = retry(ctx, func() error {
		response, err = method(ctx, request)
		return err
	})
	return response, err
}

func retry(ctx context.Context, attempt func() error) error {
	for failures := 0; ; failures++ {
		err := attempt()
		if status.Code(err) != codes.Unavailable {
			return err
		}
		if failures == 0 {
			log.Printf("retrying: %v", err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryPause):
		}
	}
}

func text(content string) *pb.Body {
	return &pb.Body{Content: &pb.Body_Text{Text: content}}
}

func newID() string {
	id := make([]byte, 16)
	if _, err := rand.Read(id); err != nil {
		panic(err)
	}
	return hex.EncodeToString(id)
}
