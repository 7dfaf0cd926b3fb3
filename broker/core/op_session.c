/*
 * op_session.c - PING, ACK and BYE.
 */
#include "broker/core/broker.h"
#include "broker/core/ops.h"

/* Leave the request unread until the earlier ones are answered. */
static void postpone(struct request *request)
{
    ticket_pause(request->ticket);
    request->size = 0;
}

void op_ping(struct request *request)
{
    struct ticket ticket = request->ticket;
    struct journal *journal = &ticket.broker->journal;
    if (ticket.session->tickets == 0)
        reply_barrier(ticket);
    else if (journal->disk != NULL && journal_reserve(journal))
        journal_record(ticket, CHANGE_BARRIER, NULL, 0); /* Its later DISPATCHes need not wait. */
    else
        postpone(request);
}

void op_ack(struct request *request)
{
    struct broker *broker = request->ticket.broker;
    struct session *session = request->ticket.session;
    const char *problem = NULL;
    uint64_t offset;

    if (!session_is_resumable(session))
        problem = "an ACK belongs in a resumable session";
    else if (!crier_take_uint(&offset, &request->fields) || request->fields.size > 0)
        problem = "after its id, ACK takes an offset";
    else if (!crier_stream_acknowledge(&session->stream, &broker->pool, offset))
        problem = "the ACK is beyond what was sent";
    if (problem != NULL)
        session_fail(broker, session, 0, FAULT_BAD_FRAME, problem);
}

void op_bye(struct request *request)
{
    struct ticket ticket = request->ticket;
    if (ticket.session->tickets > 0) {
        postpone(request);
        return;
    }
    reply_barrier(ticket);
    session_forget_will(ticket.session);
    session_end(ticket.broker, ticket.session, "it said BYE");
}
