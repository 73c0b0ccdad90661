package main

import (
	"context"
	"fmt"

	"google.golang.org/grpc"

	pb "turnwire/turnwirev1"
)

// signoff asks an approver about each request, and then hands it to the agent next, if any.
// Every call has a key, so a retried turn asks nobody twice.
func signoff(connection *grpc.ClientConn, next string) handler {
	confirmations := pb.NewConfirmationServiceClient(connection)
	turns := pb.NewTurnServiceClient(connection)
	mail := pb.NewMailServiceClient(connection)

	return func(ctx context.Context, grant *pb.Grant) (string, error) {
		wait := func(id string) (*pb.Message, error) {
			ended, err := call(ctx, mail.Wait, &pb.WaitRequest{
				TurnToken:  grant.TurnToken,
				MessageIds: []string{id},
			})
			if err != nil {
				return nil, err
			}
			return ended.Replies[0], nil
		}
		subject := grant.Message.GetBody().GetText()

		asked, err := call(ctx, confirmations.RequestConfirmation, &pb.RequestConfirmationRequest{
			TurnToken: grant.TurnToken,
			Prompt:    fmt.Sprintf("Sign off %s in Go?", subject),
			Key:       "signoff",
		})
		if err != nil {
			return "", err
		}
		answer, err := wait(asked.Confirmation.Id)
		if err != nil {
			return "", err
		}
		if answer.Outcome != pb.Outcome_OUTCOME_APPROVED {
			return "Go declined", nil
		}
		if next == "" {
			return "Go signed", nil
		}

		delegated, err := call(ctx, turns.Delegate, &pb.DelegateRequest{
			TurnToken: grant.TurnToken,
			Agent:     next,
			Body:      text(subject),
			Key:       "next",
		})
		if err != nil {
			return "", err
		}
		result, err := wait(delegated.Message.Id)
		if err != nil {
			return "", err
		}
		if result.Outcome != pb.Outcome_OUTCOME_OK {
			return "", fmt.Errorf("%s did not sign: %s", next, result.Error)
		}
		return "Go signed, " + result.Body.GetText(), nil
	}
}
