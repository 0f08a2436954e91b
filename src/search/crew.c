#include "search/crew.h"

#include "base/clock.h"
#include "search/spread.h"

#include <pthread.h>
#include <stdlib.h>

enum { POLL_NANOSECONDS = 100000000, NO_FOLD = -1 };

typedef struct crew crew;

typedef struct worker {
    crew *crew;
    pthread_t thread;
    lin_fitter fitter;
    lin_fit *finished; /* until the calling thread has had it */
} worker;

typedef struct fold_queue {
    size_t next, end; /* families */
    double levels;    /* of that and those after it */
    int workers;
} fold_queue;

typedef struct note {
    lin_channel channel;
    char *text;
} note;

struct crew {
    const lin_assignment *job;
    atomic_bool stopping;

    pthread_mutex_t mutex; /* guards all that follows, and each worker's `finished` */
    pthread_cond_t news, received;
    worker *workers;
    int working;
    fold_queue *queues;
    LIN_VECTOR(note) notes;
    size_t notes_said;
    lin_error fault; /* the first */
};

/* With the mutex held. */
static void stop_for(crew *self, const lin_error *fault)
{
    if (!self->stopping) self->fault = *fault;
    self->stopping = true;
}

/* ---- A lane's thread ----------------------------------------------------------------------- */

/* Every fold would repeat the same warning. */
static void keep_note(void *user, lin_channel channel, const char *text, size_t length)
{
    crew *self = user;
    note kept = {channel, strndup(text, length)};
    lin_error fault;
    lin_status status = kept.text ? LIN_OK : lin_fail_memory(&fault);
    pthread_mutex_lock(&self->mutex);
    bool fresh = kept.text != NULL;
    for (size_t i = 0; fresh && i < self->notes.count; i++)
        fresh = strcmp(kept.text, self->notes.items[i].text) != 0;
    if (fresh) status = LIN_PUSH(&self->notes, kept, &fault);
    if (!fresh || status != LIN_OK) free(kept.text);
    if (status != LIN_OK) stop_for(self, &fault);
    pthread_mutex_unlock(&self->mutex);
}

/* A lane keeps to its fold, whose bins it has, and then joins the one that would end last. */
static const lin_family *next_family(crew *self, int *fold)
{
    const lin_plan *plan = self->job->plan;
    fold_queue *queue = *fold == NO_FOLD ? NULL : &self->queues[*fold];
    if (!queue || queue->next == queue->end) {
        queue = NULL;
        for (fold_queue *other = self->queues; other < self->queues + self->job->folds->count;
             other++)
            if (other->next < other->end && (!queue || other->levels / (other->workers + 1) >
                                                           queue->levels / (queue->workers + 1)))
                queue = other;
        if (!queue) return NULL;
        queue->workers++;
        *fold = (int)(queue - self->queues);
    }
    queue->levels -= plan->families[queue->next].levels;
    return &plan->families[queue->next++];
}

static void hand_over(worker *self, lin_fit *fit)
{
    crew *all = self->crew;
    pthread_mutex_lock(&all->mutex);
    self->finished = fit;
    pthread_cond_signal(&all->news);
    while (self->finished)
        pthread_cond_wait(&all->received, &all->mutex);
    pthread_mutex_unlock(&all->mutex);
}

static lin_status fit_family(worker *self, const lin_family *family, int fold, lin_error *err)
{
    const lin_assignment *job = self->crew->job;
    if (self->fitter.fold != fold) {
        if (!lin_layout_is_shared(job->layout)) lin_engine_clear_cache(self->fitter.engine);
        LIN_TRY(lin_fitter_load(&self->fitter, job->folds, fold, err));
    }
    lin_status status = LIN_OK;
    for (size_t i = 0; status == LIN_OK && !self->crew->stopping && i < family->count; i++) {
        lin_fit fit;
        status = lin_fitter_fit(&self->fitter, job->candidates, family->members[i], &fit, err);
        if (status == LIN_OK) hand_over(self, &fit);
        lin_fit_free(&fit);
    }
    return status;
}

static void *work(void *user)
{
    worker *self = user;
    crew *all = self->crew;
    int fold = NO_FOLD;
    pthread_mutex_lock(&all->mutex);
    for (const lin_family *family; !all->stopping && (family = next_family(all, &fold));) {
        pthread_mutex_unlock(&all->mutex);
        lin_error fault = {0};
        lin_status status = fit_family(self, family, fold, &fault);
        pthread_mutex_lock(&all->mutex);
        if (status != LIN_OK) stop_for(all, &fault);
    }
    all->working--;
    pthread_cond_signal(&all->news);
    pthread_mutex_unlock(&all->mutex);
    return NULL;
}

/* ---- The calling thread -------------------------------------------------------------------- */

/* These three hold the mutex, but let go of it to call out. */
static void say_notes(crew *self)
{
    while (self->notes_said < self->notes.count) {
        note next = self->notes.items[self->notes_said++];
        pthread_mutex_unlock(&self->mutex);
        lin_engine_say(self->job->layout->engine, next.channel, next.text, strlen(next.text));
        pthread_mutex_lock(&self->mutex);
    }
}

static void call_back(crew *self, lin_fit *fit)
{
    const lin_assignment *job = self->job;
    if (self->stopping) return;
    lin_error fault = {0};
    pthread_mutex_unlock(&self->mutex);
    lin_status status = fit ? job->receive(job->user, fit, &fault) : LIN_OK;
    if (status == LIN_OK) status = job->poll(job->user, &fault);
    pthread_mutex_lock(&self->mutex);
    if (status != LIN_OK) stop_for(self, &fault);
}

static void attend(crew *self, int started)
{
    for (int turn = 0, idle = 0; self->working > 0; turn = (turn + 1) % started) {
        worker *next = &self->workers[turn];
        if (next->finished) {
            call_back(self, next->finished);
            next->finished = NULL;
            pthread_cond_broadcast(&self->received);
            idle = 0;
        } else if (++idle == started) {
            int64_t end = lin_clock_nanoseconds() + POLL_NANOSECONDS;
            struct timespec deadline = {end / 1000000000, end % 1000000000};
            if (pthread_cond_timedwait(&self->news, &self->mutex, &deadline) != 0)
                call_back(self, NULL);
            say_notes(self);
            idle = 0;
        }
    }
    say_notes(self);
}

/* If the system refuses a thread, fewer do the same work. */
static int start_threads(crew *self)
{
    for (worker *next = self->workers; self->working < self->job->layout->lanes; next++) {
        if (!lin_thread_start(&next->thread, work, next)) break;
        self->working++;
    }
    return self->working;
}

static lin_status run(crew *self, lin_error *err)
{
    const lin_assignment *job = self->job;
    const lin_layout *layout = job->layout;
    for (int fold = 0; fold < job->folds->count; fold++) {
        lin_family_run own = lin_own_families(job->plan, job->ranks, job->folds->count, fold);
        self->queues[fold] = (fold_queue){.next = own.first, .end = own.end};
        for (size_t i = own.first; i < own.end; i++)
            self->queues[fold].levels += job->plan->families[i].levels;
    }
    for (int i = 0; i < layout->lanes; i++) {
        self->workers[i] = (worker){.crew = self,
                                    .fitter = {.data = &layout->data[i % layout->places],
                                               .gathering = layout->gathering,
                                               .scoring = job->scoring,
                                               .stopping = &self->stopping,
                                               .fold = NO_FOLD}};
        LIN_TRY(
            lin_layout_new_lane(layout, i, keep_note, self, &self->workers[i].fitter.engine, err));
    }

    pthread_mutex_lock(&self->mutex);
    int started = start_threads(self);
    attend(self, started);
    pthread_mutex_unlock(&self->mutex);
    for (int i = 0; i < started; i++)
        pthread_join(self->workers[i].thread, NULL);
    if (started == 0) return lin_fail(err, LIN_ERR_MEMORY, "the system refuses another thread");
    if (self->stopping) *err = self->fault;
    return self->fault.status;
}

lin_status lin_run_crew(const lin_assignment *assignment, lin_error *err)
{
    crew self = {.job = assignment,
                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                 .received = PTHREAD_COND_INITIALIZER,
                 .workers = calloc((size_t)assignment->layout->lanes, sizeof(worker)),
                 .queues = calloc((size_t)assignment->folds->count, sizeof(fold_queue))};
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&self.news, &steady);
    pthread_condattr_destroy(&steady);

    lin_status status = self.workers && self.queues ? run(&self, err) : lin_fail_memory(err);
    for (int i = 0; self.workers && i < assignment->layout->lanes; i++) {
        lin_fitter_close(&self.workers[i].fitter);
        lin_engine_free(self.workers[i].fitter.engine);
    }
    for (size_t i = 0; i < self.notes.count; i++)
        free(self.notes.items[i].text);
    free(self.notes.items);
    free(self.workers);
    free(self.queues);
    pthread_cond_destroy(&self.news);
    return status;
}
