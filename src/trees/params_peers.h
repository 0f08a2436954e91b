/* params_peers.h: what to tell one who gives a key of XGBoost's or LightGBM's that Lineal lacks. */
#ifndef LIN_TREES_PARAMS_PEERS_H
#define LIN_TREES_PARAMS_PEERS_H

/* A sentence, or NULL if the key is not known as theirs. */
const char *lin_advice_on_key(const char *key);

#endif
