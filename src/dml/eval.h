/* eval.h: eval and evalList, which call a function by a name that is known only at run time. */
#ifndef LIN_DML_EVAL_H
#define LIN_DML_EVAL_H

#include "dml/interpreter.h"

/* name arguments -- arguments, with a lone list spread. Gives the call that the eval at `site`
 * stands for, which the caller passes to dml_free_eval whatever this returns. */
LIN_CHECKED lin_status dml_open_eval(dml_interpreter *in, const dml_call *site, dml_call **out);
/* results -- what the site wants of them */
LIN_CHECKED lin_status dml_close_eval(dml_machine *m, const dml_call *site, const dml_call *made);
/* Accepts NULL. */
void dml_free_eval(dml_call *made);

#endif
