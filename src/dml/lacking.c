/* lacking.c: the names of SystemDS's other builtins, so that a call of one is not taken for a
 * misspelling. */
#include "dml/builtins.h"

#include <string.h>

/* Each name is followed by a space. */
static const char native[] =
    "aggregate applySchema as.frame as.list autoDiff avg_pool avg_pool_backward batch_norm2d "
    "batch_norm2d_backward bias_add bias_multiply bitwAnd bitwOr bitwShiftL bitwShiftR bitwXor "
    "cdf centralMoment cholesky colCountDistinct colCountDistinctApprox colnames compress "
    "contains conv2d conv2d_backward_data conv2d_backward_filter countDistinct "
    "countDistinctApprox cov ctable cummax cummin cumprod cumsum cumsumprod decompress det "
    "detectSchema dropInvalidLength dropInvalidType eigen einsum eval evalList evict federated "
    "fft fft_linearized frame freplicate getCategoricalMask groupedAggregate icdf ifft "
    "ifft_linearized interQuantile interQuartileMean inv inverse lineage local lower.tri "
    "lstm lstm_backward lu map max_pool max_pool_backward median moment order outer paramserv "
    "pchisq pexp pf pnorm pt qchisq qexp qf qnorm qr qt quantile quantize_compress range rcm "
    "remove removeEmpty replace rev roll rowClassMeet rowCountDistinct rowCountDistinctApprox "
    "rowcumsum sample sql sqrtMatrixJava stft svd table tensor tokenize transformapply "
    "transformcolmap transformdecode transformencode transformmeta typeof unique upper.tri "
    "valueSwap ";

static const char scripted[] =
    "abstain adasyn als alsCG alsDS alsPredict alsTopkPredict ampute apply_pipeline arima auc "
    "autoencoder_2layer bandit bivar components confusionMatrix cooccurrenceMatrix cor "
    "correctTypos correctTyposApply cox cspline csplineCG csplineDS cvlm dbscan dbscanApply "
    "decisionTree decisionTreePredict dedup deepWalk denialConstraints differenceStatistics "
    "discoverFD dist dmv ema executePipeline f1Score fdr FDR ffPredict ffTrain fit_pipeline "
    "fixInvalidLengths fixInvalidLengthsApply flattenQuantile frameSort frequencyEncode "
    "frequencyEncodeApply garch gaussianClassifier getAccuracy glm glmPredict glove gmm "
    "gmmPredict gnmf gridSearch hospitalResidencyMatch hyperband img_brightness "
    "img_brightness_linearized img_crop img_crop_linearized img_cutout img_cutout_linearized "
    "img_invert img_invert_linearized img_mirror img_mirror_linearized img_posterize "
    "img_posterize_linearized img_rotate img_rotate_linearized img_sample_pairing "
    "img_sample_pairing_linearized img_shear img_shear_linearized img_transform "
    "img_transform_linearized img_translate img_translate_linearized impurityMeasures imputeByFD "
    "imputeByFDApply imputeByKNN imputeByMean imputeByMeanApply imputeByMedian "
    "imputeByMedianApply imputeByMode imputeByModeApply incSliceLine independentSubnetTrain "
    "intersect km kmeans kmeansPredict knn knnbf knnGraph l2svm l2svmPredict lasso lenetPredict "
    "lenetTrain lm lmCG lmDS lmPredict lmPredictStats logSumExp mae mape matrixProfile mcc mdedup "
    "mice miceApply mse msmape msvm msvmPredict multiLogReg multiLogRegPredict na_locf naiveBayes "
    "naiveBayesPredict normalize normalizeApply nrmse outlier outlierByArima outlierByIQR "
    "outlierByIQRApply outlierBySd outlierBySdApply pageRank pca pcaInverse pcaTransform pnmf "
    "ppca psnr quantizeByCluster raGroupby raJoin randomForest randomForestPredict raSelection "
    "rmse scale scaleApply scaleMinMax scaleRobust scaleRobustApply selectByVarThresh ses setdiff "
    "shapExplainer sherlock sherlockPredict shortestPath sigmoid skewness slicefinder sliceLine "
    "sliceLineDebug sliceLineExtract smape smote softmax split splitBalanced sqrtMatrix "
    "stableMarriage statsNA steplm stratstats symmetricDifference tomeklink toOneHot "
    "topk_cleaning tSNE underSampling union univar vectorToCsv wer winsorize winsorizeApply WoE "
    "WoEApply xgboost xgboostPredict xgboostPredictClassification xgboostPredictRegression ";

static bool is_among(const char *names, const char *name)
{
    size_t length = strlen(name);
    for (; *names; names = strchr(names, ' ') + 1)
        if (strncmp(names, name, length) == 0 && names[length] == ' ') return true;
    return false;
}

bool dml_is_lacking(const char *name)
{
    return is_among(native, name) || is_among(scripted, name);
}
