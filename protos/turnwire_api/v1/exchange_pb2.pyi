from turnwire_api.v1 import confirmations_pb2 as _confirmations_pb2
from turnwire_api.v1 import history_pb2 as _history_pb2
from turnwire_api.v1 import mail_pb2 as _mail_pb2
from turnwire_api.v1 import message_pb2 as _message_pb2
from turnwire_api.v1 import questions_pb2 as _questions_pb2
from turnwire_api.v1 import sessions_pb2 as _sessions_pb2
from turnwire_api.v1 import turns_pb2 as _turns_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ExchangeRequest(_message.Message):
    __slots__ = ("calls",)
    CALLS_FIELD_NUMBER: _ClassVar[int]
    calls: _containers.RepeatedCompositeFieldContainer[Call]
    def __init__(self, calls: _Optional[_Iterable[_Union[Call, _Mapping]]] = ...) -> None: ...

class ExchangeResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[Result]
    def __init__(self, results: _Optional[_Iterable[_Union[Result, _Mapping]]] = ...) -> None: ...

class Call(_message.Message):
    __slots__ = ("id", "abandon", "send", "ask", "wait", "receive", "acknowledge", "update_deliveries", "reply", "withdraw", "attach", "admit", "end_turn", "boundary", "open_inbox", "say", "delegate", "start_job", "wake_when", "report_milestone", "cancel", "request_confirmation", "answer", "renew_leases", "batch_send", "create_session", "record", "cancel_request", "ask_question", "respond", "begin_step", "finish_step", "set_alarm", "follow_transcript", "stream_reply", "next")
    ID_FIELD_NUMBER: _ClassVar[int]
    ABANDON_FIELD_NUMBER: _ClassVar[int]
    SEND_FIELD_NUMBER: _ClassVar[int]
    ASK_FIELD_NUMBER: _ClassVar[int]
    WAIT_FIELD_NUMBER: _ClassVar[int]
    RECEIVE_FIELD_NUMBER: _ClassVar[int]
    ACKNOWLEDGE_FIELD_NUMBER: _ClassVar[int]
    UPDATE_DELIVERIES_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    WITHDRAW_FIELD_NUMBER: _ClassVar[int]
    ATTACH_FIELD_NUMBER: _ClassVar[int]
    ADMIT_FIELD_NUMBER: _ClassVar[int]
    END_TURN_FIELD_NUMBER: _ClassVar[int]
    BOUNDARY_FIELD_NUMBER: _ClassVar[int]
    OPEN_INBOX_FIELD_NUMBER: _ClassVar[int]
    SAY_FIELD_NUMBER: _ClassVar[int]
    DELEGATE_FIELD_NUMBER: _ClassVar[int]
    START_JOB_FIELD_NUMBER: _ClassVar[int]
    WAKE_WHEN_FIELD_NUMBER: _ClassVar[int]
    REPORT_MILESTONE_FIELD_NUMBER: _ClassVar[int]
    CANCEL_FIELD_NUMBER: _ClassVar[int]
    REQUEST_CONFIRMATION_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    RENEW_LEASES_FIELD_NUMBER: _ClassVar[int]
    BATCH_SEND_FIELD_NUMBER: _ClassVar[int]
    CREATE_SESSION_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    CANCEL_REQUEST_FIELD_NUMBER: _ClassVar[int]
    ASK_QUESTION_FIELD_NUMBER: _ClassVar[int]
    RESPOND_FIELD_NUMBER: _ClassVar[int]
    BEGIN_STEP_FIELD_NUMBER: _ClassVar[int]
    FINISH_STEP_FIELD_NUMBER: _ClassVar[int]
    SET_ALARM_FIELD_NUMBER: _ClassVar[int]
    FOLLOW_TRANSCRIPT_FIELD_NUMBER: _ClassVar[int]
    STREAM_REPLY_FIELD_NUMBER: _ClassVar[int]
    NEXT_FIELD_NUMBER: _ClassVar[int]
    id: int
    abandon: bool
    send: _mail_pb2.SendRequest
    ask: _mail_pb2.AskRequest
    wait: _mail_pb2.WaitRequest
    receive: _mail_pb2.ReceiveRequest
    acknowledge: _mail_pb2.AcknowledgeRequest
    update_deliveries: _mail_pb2.UpdateDeliveriesRequest
    reply: _mail_pb2.ReplyRequest
    withdraw: _mail_pb2.WithdrawRequest
    attach: _turns_pb2.AttachRequest
    admit: _turns_pb2.AdmitRequest
    end_turn: _turns_pb2.EndTurnRequest
    boundary: _turns_pb2.BoundaryRequest
    open_inbox: _turns_pb2.OpenInboxRequest
    say: _turns_pb2.SayRequest
    delegate: _turns_pb2.DelegateRequest
    start_job: _turns_pb2.StartJobRequest
    wake_when: _turns_pb2.WakeWhenRequest
    report_milestone: _turns_pb2.ReportMilestoneRequest
    cancel: _turns_pb2.CancelRequest
    request_confirmation: _confirmations_pb2.RequestConfirmationRequest
    answer: _confirmations_pb2.AnswerRequest
    renew_leases: _turns_pb2.RenewLeasesRequest
    batch_send: _mail_pb2.BatchSendRequest
    create_session: _sessions_pb2.CreateSessionRequest
    record: _turns_pb2.RecordRequest
    cancel_request: _mail_pb2.CancelRequestRequest
    ask_question: _questions_pb2.AskQuestionRequest
    respond: _questions_pb2.RespondRequest
    begin_step: _turns_pb2.BeginStepRequest
    finish_step: _turns_pb2.FinishStepRequest
    set_alarm: _turns_pb2.SetAlarmRequest
    follow_transcript: _history_pb2.FollowTranscriptRequest
    stream_reply: _history_pb2.StreamReplyRequest
    next: bool
    def __init__(self, id: _Optional[int] = ..., abandon: bool = ..., send: _Optional[_Union[_mail_pb2.SendRequest, _Mapping]] = ..., ask: _Optional[_Union[_mail_pb2.AskRequest, _Mapping]] = ..., wait: _Optional[_Union[_mail_pb2.WaitRequest, _Mapping]] = ..., receive: _Optional[_Union[_mail_pb2.ReceiveRequest, _Mapping]] = ..., acknowledge: _Optional[_Union[_mail_pb2.AcknowledgeRequest, _Mapping]] = ..., update_deliveries: _Optional[_Union[_mail_pb2.UpdateDeliveriesRequest, _Mapping]] = ..., reply: _Optional[_Union[_mail_pb2.ReplyRequest, _Mapping]] = ..., withdraw: _Optional[_Union[_mail_pb2.WithdrawRequest, _Mapping]] = ..., attach: _Optional[_Union[_turns_pb2.AttachRequest, _Mapping]] = ..., admit: _Optional[_Union[_turns_pb2.AdmitRequest, _Mapping]] = ..., end_turn: _Optional[_Union[_turns_pb2.EndTurnRequest, _Mapping]] = ..., boundary: _Optional[_Union[_turns_pb2.BoundaryRequest, _Mapping]] = ..., open_inbox: _Optional[_Union[_turns_pb2.OpenInboxRequest, _Mapping]] = ..., say: _Optional[_Union[_turns_pb2.SayRequest, _Mapping]] = ..., delegate: _Optional[_Union[_turns_pb2.DelegateRequest, _Mapping]] = ..., start_job: _Optional[_Union[_turns_pb2.StartJobRequest, _Mapping]] = ..., wake_when: _Optional[_Union[_turns_pb2.WakeWhenRequest, _Mapping]] = ..., report_milestone: _Optional[_Union[_turns_pb2.ReportMilestoneRequest, _Mapping]] = ..., cancel: _Optional[_Union[_turns_pb2.CancelRequest, _Mapping]] = ..., request_confirmation: _Optional[_Union[_confirmations_pb2.RequestConfirmationRequest, _Mapping]] = ..., answer: _Optional[_Union[_confirmations_pb2.AnswerRequest, _Mapping]] = ..., renew_leases: _Optional[_Union[_turns_pb2.RenewLeasesRequest, _Mapping]] = ..., batch_send: _Optional[_Union[_mail_pb2.BatchSendRequest, _Mapping]] = ..., create_session: _Optional[_Union[_sessions_pb2.CreateSessionRequest, _Mapping]] = ..., record: _Optional[_Union[_turns_pb2.RecordRequest, _Mapping]] = ..., cancel_request: _Optional[_Union[_mail_pb2.CancelRequestRequest, _Mapping]] = ..., ask_question: _Optional[_Union[_questions_pb2.AskQuestionRequest, _Mapping]] = ..., respond: _Optional[_Union[_questions_pb2.RespondRequest, _Mapping]] = ..., begin_step: _Optional[_Union[_turns_pb2.BeginStepRequest, _Mapping]] = ..., finish_step: _Optional[_Union[_turns_pb2.FinishStepRequest, _Mapping]] = ..., set_alarm: _Optional[_Union[_turns_pb2.SetAlarmRequest, _Mapping]] = ..., follow_transcript: _Optional[_Union[_history_pb2.FollowTranscriptRequest, _Mapping]] = ..., stream_reply: _Optional[_Union[_history_pb2.StreamReplyRequest, _Mapping]] = ..., next: bool = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ("id", "refusal", "send", "ask", "wait", "receive", "acknowledge", "update_deliveries", "reply", "withdraw", "attach", "admit", "end_turn", "boundary", "open_inbox", "say", "delegate", "start_job", "wake_when", "report_milestone", "cancel", "request_confirmation", "answer", "renew_leases", "batch_send", "create_session", "record", "cancel_request", "ask_question", "respond", "begin_step", "finish_step", "set_alarm", "follow_transcript", "stream_reply")
    ID_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    SEND_FIELD_NUMBER: _ClassVar[int]
    ASK_FIELD_NUMBER: _ClassVar[int]
    WAIT_FIELD_NUMBER: _ClassVar[int]
    RECEIVE_FIELD_NUMBER: _ClassVar[int]
    ACKNOWLEDGE_FIELD_NUMBER: _ClassVar[int]
    UPDATE_DELIVERIES_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    WITHDRAW_FIELD_NUMBER: _ClassVar[int]
    ATTACH_FIELD_NUMBER: _ClassVar[int]
    ADMIT_FIELD_NUMBER: _ClassVar[int]
    END_TURN_FIELD_NUMBER: _ClassVar[int]
    BOUNDARY_FIELD_NUMBER: _ClassVar[int]
    OPEN_INBOX_FIELD_NUMBER: _ClassVar[int]
    SAY_FIELD_NUMBER: _ClassVar[int]
    DELEGATE_FIELD_NUMBER: _ClassVar[int]
    START_JOB_FIELD_NUMBER: _ClassVar[int]
    WAKE_WHEN_FIELD_NUMBER: _ClassVar[int]
    REPORT_MILESTONE_FIELD_NUMBER: _ClassVar[int]
    CANCEL_FIELD_NUMBER: _ClassVar[int]
    REQUEST_CONFIRMATION_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    RENEW_LEASES_FIELD_NUMBER: _ClassVar[int]
    BATCH_SEND_FIELD_NUMBER: _ClassVar[int]
    CREATE_SESSION_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    CANCEL_REQUEST_FIELD_NUMBER: _ClassVar[int]
    ASK_QUESTION_FIELD_NUMBER: _ClassVar[int]
    RESPOND_FIELD_NUMBER: _ClassVar[int]
    BEGIN_STEP_FIELD_NUMBER: _ClassVar[int]
    FINISH_STEP_FIELD_NUMBER: _ClassVar[int]
    SET_ALARM_FIELD_NUMBER: _ClassVar[int]
    FOLLOW_TRANSCRIPT_FIELD_NUMBER: _ClassVar[int]
    STREAM_REPLY_FIELD_NUMBER: _ClassVar[int]
    id: int
    refusal: _message_pb2.Refusal
    send: _mail_pb2.SendResponse
    ask: _mail_pb2.AskResponse
    wait: _mail_pb2.WaitResponse
    receive: _mail_pb2.ReceiveResponse
    acknowledge: _mail_pb2.AcknowledgeResponse
    update_deliveries: _mail_pb2.UpdateDeliveriesResponse
    reply: _mail_pb2.ReplyResponse
    withdraw: _mail_pb2.WithdrawResponse
    attach: _turns_pb2.AttachResponse
    admit: _turns_pb2.AdmitResponse
    end_turn: _turns_pb2.EndTurnResponse
    boundary: _turns_pb2.BoundaryResponse
    open_inbox: _turns_pb2.OpenInboxResponse
    say: _turns_pb2.SayResponse
    delegate: _turns_pb2.DelegateResponse
    start_job: _turns_pb2.StartJobResponse
    wake_when: _turns_pb2.WakeWhenResponse
    report_milestone: _turns_pb2.ReportMilestoneResponse
    cancel: _turns_pb2.CancelResponse
    request_confirmation: _confirmations_pb2.RequestConfirmationResponse
    answer: _confirmations_pb2.AnswerResponse
    renew_leases: _turns_pb2.RenewLeasesResponse
    batch_send: _mail_pb2.BatchSendResponse
    create_session: _sessions_pb2.CreateSessionResponse
    record: _turns_pb2.RecordResponse
    cancel_request: _mail_pb2.CancelRequestResponse
    ask_question: _questions_pb2.AskQuestionResponse
    respond: _questions_pb2.RespondResponse
    begin_step: _turns_pb2.BeginStepResponse
    finish_step: _turns_pb2.FinishStepResponse
    set_alarm: _turns_pb2.SetAlarmResponse
    follow_transcript: _history_pb2.FollowTranscriptResponse
    stream_reply: _history_pb2.StreamReplyResponse
    def __init__(self, id: _Optional[int] = ..., refusal: _Optional[_Union[_message_pb2.Refusal, _Mapping]] = ..., send: _Optional[_Union[_mail_pb2.SendResponse, _Mapping]] = ..., ask: _Optional[_Union[_mail_pb2.AskResponse, _Mapping]] = ..., wait: _Optional[_Union[_mail_pb2.WaitResponse, _Mapping]] = ..., receive: _Optional[_Union[_mail_pb2.ReceiveResponse, _Mapping]] = ..., acknowledge: _Optional[_Union[_mail_pb2.AcknowledgeResponse, _Mapping]] = ..., update_deliveries: _Optional[_Union[_mail_pb2.UpdateDeliveriesResponse, _Mapping]] = ..., reply: _Optional[_Union[_mail_pb2.ReplyResponse, _Mapping]] = ..., withdraw: _Optional[_Union[_mail_pb2.WithdrawResponse, _Mapping]] = ..., attach: _Optional[_Union[_turns_pb2.AttachResponse, _Mapping]] = ..., admit: _Optional[_Union[_turns_pb2.AdmitResponse, _Mapping]] = ..., end_turn: _Optional[_Union[_turns_pb2.EndTurnResponse, _Mapping]] = ..., boundary: _Optional[_Union[_turns_pb2.BoundaryResponse, _Mapping]] = ..., open_inbox: _Optional[_Union[_turns_pb2.OpenInboxResponse, _Mapping]] = ..., say: _Optional[_Union[_turns_pb2.SayResponse, _Mapping]] = ..., delegate: _Optional[_Union[_turns_pb2.DelegateResponse, _Mapping]] = ..., start_job: _Optional[_Union[_turns_pb2.StartJobResponse, _Mapping]] = ..., wake_when: _Optional[_Union[_turns_pb2.WakeWhenResponse, _Mapping]] = ..., report_milestone: _Optional[_Union[_turns_pb2.ReportMilestoneResponse, _Mapping]] = ..., cancel: _Optional[_Union[_turns_pb2.CancelResponse, _Mapping]] = ..., request_confirmation: _Optional[_Union[_confirmations_pb2.RequestConfirmationResponse, _Mapping]] = ..., answer: _Optional[_Union[_confirmations_pb2.AnswerResponse, _Mapping]] = ..., renew_leases: _Optional[_Union[_turns_pb2.RenewLeasesResponse, _Mapping]] = ..., batch_send: _Optional[_Union[_mail_pb2.BatchSendResponse, _Mapping]] = ..., create_session: _Optional[_Union[_sessions_pb2.CreateSessionResponse, _Mapping]] = ..., record: _Optional[_Union[_turns_pb2.RecordResponse, _Mapping]] = ..., cancel_request: _Optional[_Union[_mail_pb2.CancelRequestResponse, _Mapping]] = ..., ask_question: _Optional[_Union[_questions_pb2.AskQuestionResponse, _Mapping]] = ..., respond: _Optional[_Union[_questions_pb2.RespondResponse, _Mapping]] = ..., begin_step: _Optional[_Union[_turns_pb2.BeginStepResponse, _Mapping]] = ..., finish_step: _Optional[_Union[_turns_pb2.FinishStepResponse, _Mapping]] = ..., set_alarm: _Optional[_Union[_turns_pb2.SetAlarmResponse, _Mapping]] = ..., follow_transcript: _Optional[_Union[_history_pb2.FollowTranscriptResponse, _Mapping]] = ..., stream_reply: _Optional[_Union[_history_pb2.StreamReplyResponse, _Mapping]] = ...) -> None: ...
