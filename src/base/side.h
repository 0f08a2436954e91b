/* side.h: the two places where a value can reside and an operator can run. */
#ifndef LIN_BASE_SIDE_H
#define LIN_BASE_SIDE_H

typedef enum lin_side { LIN_HOST, LIN_DEVICE } lin_side;
enum { LIN_SIDES = 2 };

static inline lin_side lin_other_side(lin_side side)
{
    return side == LIN_HOST ? LIN_DEVICE : LIN_HOST;
}

#endif
