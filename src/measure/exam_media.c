/* An exam whose rows name recordings or pictures, which are loaded and run one at a time. */
#include "measure/compare.h"
#include "measure/exam.h"

static bool sit_row(sitting *s, size_t row, outcome *result)
{
    const exam *e = s->exam;
    answer out = {.memory = s->scratch, .err = s->err};
    text_input input = e->rows.items[row];
    if (e->grader->mark_answer)
        return s->model->task->answer(s->model, &(request){input}, &out) &&
               e->grader->mark_answer(s, row, &out, result);
    prediction p = {0};
    token_list none = {0};
    if (!answer_predict(s->model, input, &out, &none, &p))
        return false;
    s->broken_rows += !predictions_finite(&p, 1);
    return e->grader->mark(s, row, (window_list){0}, &p, result);
}

bool exam_sit_media(sitting *s, outcome *outcomes)
{
    const exam *e = s->exam;
    bool ok = true;
    for (size_t row = 0; ok && row < e->rows.count; row++) {
        ok = progress_report(e->listener, PROGRESS_EVALUATE, s->name, row, e->rows.count, s->err) &&
             sit_row(s, row, &outcomes[row]);
        arena_free(s->scratch);
    }
    return ok;
}
